"""The strategy where there is a transcript: passages that stand alone, and the best of what happens between them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.ndimage import binary_opening

from keyclip.arrays import Floats, Mask
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.budget_filler import Budget, Cost, length_tolerance_s
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Selection, Videos
from keyclip_classifier.selection.highlights import choose_highlights
from keyclip_classifier.selection.sentence_candidates import Passages, SentenceCandidates
from keyclip_classifier.selection.sentence_timeline import SentenceTimeline
from keyclip_classifier.selection.unusable_seconds import unusable_seconds


@dataclass(frozen=True)
class SpeechTuning:
    """How speech counts against the picture.

    Attributes:
        picture_factor: What a second keeps of its score while someone speaks.
        importance_lift: How far towards 1 the most important sentence then raises it.
        importance_exponent: Leaves few sentences above a half, which is what the duration `auto` keeps.
        unspent_share: Of the length. The last of it would only go to fragments.
        shortest_rest_s: A clip that loses a sentence to the one before is dropped unless more than this is left.
    """

    picture_factor: float = 0.5
    importance_lift: float = 0.85
    importance_exponent: float = 2
    unspent_share: float = 0.08
    shortest_rest_s: float = 0.5


TUNING = SpeechTuning()


def rescore_by_speech(videos: Videos, timeline: SentenceTimeline, importance: Floats) -> dict[int, ScoredVideo]:
    """Important sentences raise their seconds, and in speech they count for more than the picture does."""
    relative = (importance / importance.max(initial=1e-9)) ** TUNING.importance_exponent
    spoken, lifts = _spoken_seconds(timeline), timeline.per_second(TUNING.importance_lift * relative)
    rescored = {}
    for index, video in videos.items():
        scores = video.scores * np.where(spoken[index], TUNING.picture_factor, 1)
        rescored[index] = replace(video, scores=scores + (1 - scores) * lifts[index])
    return rescored


def choose_by_speech(videos: Videos, timeline: SentenceTimeline, passages: Passages, limits: ClipLimits) -> Selection:
    wordless = _wordless_highlights(videos, timeline, limits)

    def filled(overrun_s: float, with_fragments: bool) -> list[ClipSpan]:
        budget = Budget(limits.total_s + overrun_s, limits.max_clips or math.inf)
        budget.spend(Cost(sum(span.length_s for span in wordless), len(wordless)))
        sentences = SentenceCandidates(passages, budget, with_fragments=with_fragments)
        sentences.fill(leave_s=overrun_s + TUNING.unspent_share * (budget.spare_s - overrun_s))
        return [*wordless, *sentences.clips()]

    def error_s(spans: list[ClipSpan]) -> float:
        return abs(limits.total_s - sum(span.length_s for span in spans))

    # Sentences are not cut to fit. Running a little over is better than a fragment, and that than falling far short.
    tolerance_s, tries = length_tolerance_s(limits.total_s), []
    for with_fragments, overrun_s in product((False, True), (0, tolerance_s)):
        tries.append(filled(overrun_s, with_fragments))
        if error_s(tries[-1]) <= tolerance_s or (limits.is_counted and len(tries[-1]) == limits.max_clips):
            tries = tries[-1:]
            break
    spans = min(tries, key=error_s)
    if spans:
        return Selection(sorted(spans), [])
    warning = "No sentence fits the length limits, so the clip is the most important one, whole."
    return Selection([timeline.spans[passages.best_sentence]], [warning])


def with_whole_sentences(spans: Iterable[ClipSpan], timeline: SentenceTimeline) -> list[ClipSpan]:
    """Widens sorted clips. A sentence that two of them cut stays with the first."""
    kept: list[ClipSpan] = []
    for span in map(timeline.widened, spans):
        if kept and kept[-1].video == span.video:
            span = span._replace(start_s=max(span.start_s, kept[-1].end_s))
        if span.length_s > TUNING.shortest_rest_s:
            kept.append(span)
    return kept


def _spoken_seconds(timeline: SentenceTimeline) -> dict[int, Mask]:
    return {index: values > 0 for index, values in timeline.per_second(np.ones(len(timeline.spans))).items()}


def _wordless_highlights(videos: Videos, timeline: SentenceTimeline, limits: ClipLimits) -> list[ClipSpan]:
    """Stretches without speech get the share of the length that they have of the scores, or what speech cannot fill."""
    spoken, unusable = _spoken_seconds(timeline), unusable_seconds(videos)
    wordless = {}
    for index, video in videos.items():
        lively = ~spoken[index] & ~unusable[index] & ~video.frozen & ~video.heuristics.blank
        wordless[index] = binary_opening(lively, np.ones(min(limits.shortest_s, len(lively))))
    wordless_score, spoken_score = _total_score(videos, wordless), _total_score(videos, spoken)
    share = wordless_score / (wordless_score + spoken_score + 1e-9)
    total_s = max(share * limits.total_s, limits.total_s - sum(span.length_s for span in timeline.spans))
    if total_s < limits.shortest_s or not any(mask.any() for mask in wordless.values()):
        return []
    max_clips = limits.max_clips and max(round(share * limits.max_clips), 1)
    elsewhere = {index: ~mask for index, mask in wordless.items()}
    highlights = choose_highlights(videos, replace(limits, total_s=round(total_s, 3), max_clips=max_clips), elsewhere)
    return [timeline.narrowed(span) for span in highlights.spans]


def _total_score(videos: Videos, seconds: Mapping[int, Mask]) -> float:
    return sum(float(video.scores[seconds[index]].sum()) for index, video in videos.items())
