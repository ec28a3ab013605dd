"""Chooses clips where there is a transcript: whole sentences, and the best of what happens between them."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_opening

from keyclip.arrays import Floats, Mask
from keyclip.features import Features
from keyclip.options import Options
from keyclip.video.info import Span
from keyclip_classifier.scoring import Scored
from keyclip_classifier.selection import Selection, select_clips, unusable_seconds, within_budget
from keyclip_classifier.signals import Signals
from keyclip_classifier.talk import Talk

_LIFT = 0.85
_SHORTEST_TALK_S = 20
_MOSTLY = 0.5
_SHORTEST_REST_S = 0.5

HINT = "This is mostly speech. With the `transcribe` option, clips follow what is said and start between sentences."


def with_speech(scored: Scored, talk: Talk) -> Scored:
    """Central sentences raise their seconds, and in speech they count for more than the picture does."""
    seconds = len(scored.scores)
    scores = scored.scores * (1 - 0.5 * talk.spoken(seconds))
    return replace(scored, scores=scores + (1 - scores) * _LIFT * talk.per_second(talk.centrality, seconds))


def select_spoken(scored: Scored, talk: Talk, options: Options, budget_s: float) -> Selection:
    if options.preset == "events" or options.duration == "auto":
        spans, warnings = select_clips(scored, options)
        return Selection(_apart([talk.widened(span) for span in spans]), warnings)

    spoken, shortest_s = talk.spoken(len(scored.scores)), options.clip_range_s[0]
    most_clips = options.max_clips or len(spoken) + len(talk.spans_s)
    free = _wordless(scored, spoken, shortest_s)
    share = scored.scores[free].sum() / (scored.scores[free | spoken].sum() + 1e-9)
    wordless_s = max(share * budget_s, budget_s - float(np.diff(talk.spans_s).sum()))
    spans = []
    if free.any() and wordless_s >= shortest_s:
        limits = {"duration": f"{wordless_s:.3f}", "max_clips": options.max_clips and max(round(share * most_clips), 1)}
        spans = [talk.narrowed(span) for span in within_budget(scored, options.model_copy(update=limits), ~free).spans]
    spans += talk.choose(options, budget_s - sum(end - start for start, end in spans), most_clips - len(spans))
    if spans:
        return Selection(sorted(spans), [])
    warning = "No sentence fits the length limits, so the clip is the most central one, whole."
    return Selection([talk.span(int(talk.centrality.argmax()))], [warning])


def is_mostly_speech(features: Features, signals: Signals) -> bool:
    """Speech alternates between loud and quiet, and between vowels and hisses, several times a second."""

    def variation(name: str) -> Floats:
        return np.asarray(features.column(f"{name}_std") / (features.column(f"{name}_mean") + 1e-12))

    speaking = (signals.sounding >= 0.5) & (variation("energy") > 0.6) & (variation("zcr") > 0.3)
    return features.video.duration_s >= _SHORTEST_TALK_S and bool(speaking.mean() > _MOSTLY)


def _wordless(scored: Scored, spoken: Mask, shortest_s: int) -> Mask:
    """Stretches without speech that are worth a clip of their own."""
    free = ~spoken & ~unusable_seconds(scored) & ~scored.frozen & ~scored.signals.blank
    return np.asarray(binary_opening(free, np.ones(shortest_s)))


def _apart(spans: list[Span]) -> list[Span]:
    """A sentence that two clips were widened to stays with the first."""
    kept: list[Span] = []
    for start_s, end_s in spans:
        if (start_s := max(start_s, kept[-1][1] if kept else 0)) < end_s - _SHORTEST_REST_S:
            kept.append((start_s, end_s))
    return kept
