"""Turns scored seconds into clips, by the rule that the options ask for."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_closing

from keyclip.arrays import Mask, runs
from keyclip.options import Options
from keyclip.video.info import Span
from keyclip_classifier.edges import snap_edges, without_slivers
from keyclip_classifier.highlights import Limits, Timeline, choose_highlights
from keyclip_classifier.keyframes import clip_seconds
from keyclip_classifier.scoring import INFORMATIVE_FROM, Scored
from keyclip_classifier.smoothing import MINIMUM_RUN_S, smooth_decisions

_EVENT_PADDING_S = 2
_LONGEST_LULL_S = 2
_MOVING_LEVELS = 2
_USABLE_QUALITY = 0.35
# The share by which a clip may fall below the default shortest length, so as to keep to its shot.
_GIVE = 0.2

NOTHING_HAPPENS = "Nothing happens in this video"


class Selection(NamedTuple):
    spans: list[Span]
    warnings: list[str]


def select_clips(scored: Scored, options: Options) -> Selection:
    features = scored.features
    unusable = unusable_seconds(scored)
    if features.damaged.all():
        return Selection([], ["No second of this video is undamaged, so there are no clips."])
    if unusable.all():
        return Selection([], [f"{NOTHING_HAPPENS}: the picture is blank throughout, so there are no clips."])
    if options.preset == "events":
        return _events(scored)
    if features.video.duration_s < options.clip_range_s[0] + 1e-3 and options.duration in (None, "auto"):
        return Selection([(0, features.video.duration_s)], [])
    if options.duration != "auto":
        return within_budget(scored, options, unusable)
    if spans := _informative_runs(scored, options, unusable):
        return Selection(spans, [])
    best = within_budget(scored, options.model_copy(update={"duration": None, "max_clips": 1}), unusable)
    return Selection(best.spans, ["No stretch was classed informative, so the clip is the best there is."])


def unusable_seconds(scored: Scored) -> Mask:
    """By the strictest standard that leaves any: a good picture, any picture, or sound alone."""
    signals = scored.signals
    poor = signals.blank | (scored.adjusted & (signals.quality < _USABLE_QUALITY))
    mute = np.maximum(signals.sounding, signals.burst) < 0.5
    standards = [scored.features.damaged | flawed for flawed in (poor, signals.blank, signals.blank & mute)]
    return next((unusable for unusable in standards if not unusable.all()), standards[-1])


def _informative_runs(scored: Scored, options: Options, unusable: Mask) -> list[Span]:
    """The paper's rule. Runs are split or left out only where the user set a limit."""
    shortest_s = options.min_clip or min(MINIMUM_RUN_S, options.clip_range_s[0])
    spans: list[tuple[int, int]] = []
    for start, end in runs(smooth_decisions((scored.scores >= INFORMATIVE_FROM) & ~unusable, minimum_run_s=shortest_s)):
        longest_s = options.max_clip or end - start
        parts = min(math.ceil((end - start) / longest_s), (end - start) // shortest_s)
        spans += pairwise(start + min(end - start, parts * longest_s) * part // parts for part in range(parts + 1))
    best = sorted(spans, key=lambda span: -scored.scores[span[0] : span[1]].mean())[: options.max_clips]
    cuts_s, duration_s = scored.features.cuts_s, scored.features.video.duration_s
    return [
        without_slivers((start, min(end, duration_s)), cuts_s, options.min_clip or 1) for start, end in sorted(best)
    ]


def within_budget(scored: Scored, options: Options, unusable: Mask) -> Selection:
    features = scored.features
    duration_s = features.video.duration_s
    whole = slice(0, math.floor(duration_s))
    budget_s = min(options.budget_s(duration_s), duration_s)
    shortest_s, longest_s = options.clip_range_s
    worth_keeping, warnings, most_clips = ~unusable & ~scored.frozen, [], options.max_clips or whole.stop
    recordings = np.zeros(len(unusable), int) if scored.recordings is None else scored.recordings
    worth_keeping |= scored.signals.active & ~unusable & (np.bincount(recordings, worth_keeping) == 0)[recordings]
    if not worth_keeping.any():
        worth_keeping, most_clips, longest_s = ~unusable, 1, shortest_s
        warnings.append(f"{NOTHING_HAPPENS} that stands out from its still scene, so the clip only shows that scene.")
    if duration_s < 1 or (budget_s == duration_s <= longest_s):
        return Selection([(0, duration_s)], warnings)
    # The last, partial second is no clip's to grow into, so what happens there counts for the one before.
    worth_keeping[whole.stop - 1] |= worth_keeping[-1]

    is_event = _event_seconds(scored) & scored.adjusted & ~unusable
    timeline = Timeline(
        scores=scored.scores[whole],
        worth_keeping=worth_keeping[whole],
        is_event=is_event[whole],
        unusable=unusable[whole],
        embedding=features.embedding[whole],
        typicality=scored.typicality[whole],
        opens_shot=np.isin(np.arange(whole.stop), np.round(features.cuts_s[:, 1])),
        recordings=None if scored.recordings is None else scored.recordings[whole],
    )
    whole_budget_s = max(math.floor(budget_s + 1e-6), 1)
    limits = Limits(whole_budget_s, min(shortest_s, whole_budget_s), longest_s, most_clips)
    chosen: list[Span] = [(start, end) for start, end in choose_highlights(timeline, limits)]
    spans = snap_edges(chosen, features, (limits.shortest_s, longest_s), budget_s, 0 if options.min_clip else _GIVE)

    shown = np.zeros(len(is_event), bool)
    for span in spans:
        shown[clip_seconds(span)] = True
    events = [(start, end) for start, end in runs(is_event & features.fixed_camera) if worth_keeping[start:end].any()]
    if left_out := sum(not shown[start:end].any() for start, end in events):
        advice = "Use the `events` preset to keep them all, or a longer duration."
        warnings.append(f"{left_out} of {len(events)} events did not fit and were left out. {advice}")
    return Selection(spans, warnings)


def _events(scored: Scored) -> Selection:
    """One padded clip per event. Where the camera moves there is no background, so the scores decide."""
    informative = smooth_decisions(scored.scores >= INFORMATIVE_FROM, minimum_run_s=1)
    events = runs(
        _event_seconds(scored)
        | (informative & ~scored.features.fixed_camera & (scored.features.change > _MOVING_LEVELS))
    )
    if not events:
        return Selection([], [f"{NOTHING_HAPPENS}: no event was found, so there are no clips."])
    borders_s = [0, *((end + start) / 2 for (_, end), (start, _) in pairwise(events)), scored.features.video.duration_s]
    spans = [
        (max(start - _EVENT_PADDING_S, earliest_s), min(end + _EVENT_PADDING_S, latest_s))
        for (start, end), (earliest_s, latest_s) in zip(events, pairwise(borders_s), strict=True)
    ]
    return Selection([without_slivers(span, scored.features.cuts_s, _EVENT_PADDING_S) for span in spans], [])


def _event_seconds(scored: Scored) -> Mask:
    happening = (scored.signals.active | (scored.signals.burst >= 0.5)) & ~scored.features.damaged
    return np.asarray(happening | binary_closing(happening, np.ones(_LONGEST_LULL_S + 1)))
