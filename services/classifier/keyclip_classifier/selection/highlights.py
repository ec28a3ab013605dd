"""The default strategy: fills a length with the best moments, spread over different scenes, events and videos."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from keyclip.arrays import Mask, runs
from keyclip.schemas.summary import NOTHING_HAPPENS
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.budget_filler import Budget, BudgetFiller, Cost, length_tolerance_s, whole_seconds
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Selection, Videos, total_duration_s
from keyclip_classifier.selection.edge_snapping import snap_edges
from keyclip_classifier.selection.events import event_seconds
from keyclip_classifier.selection.highlight_candidates import HighlightCandidates
from keyclip_classifier.selection.highlight_growth import GrowingClip, WholeSeconds, grow_clips
from keyclip_classifier.time_series import seconds_of

# A shortfall is made up with empty or damaged seconds never, and across cuts only if it is larger than this share.
_TOLERATED_SHORTFALL = 0.05
# Footage from a hand or a helmet stands still now and then too, and has no use for advice about events.
_FIXED_CAMERA_SHARE = 0.8
_ONE_MORE_CLIP = Cost(0, clips=1)


def choose_highlights(videos: Videos, limits: ClipLimits, unusable: Mapping[int, Mask]) -> Selection:
    footage_s, warnings = total_duration_s(videos), []
    limits = replace(limits, total_s=min(limits.total_s, footage_s))
    worth_keeping = {index: _worth_keeping(video, unusable[index]) for index, video in videos.items()}
    if not any(mask.any() for mask in worth_keeping.values()):
        worth_keeping = {index: ~mask for index, mask in unusable.items()}
        limits = replace(limits, max_clips=1, longest_s=limits.shortest_s, stated_longest_s=limits.shortest_s)
        warnings.append(f"{NOTHING_HAPPENS} that stands out from its still scene, so the clip only shows that scene.")
    if len(videos) == 1 and (footage_s < 1 or limits.total_s == footage_s <= limits.longest_s):
        return Selection([ClipSpan(index, 0, footage_s) for index in videos], warnings)

    limits = replace(limits, shortest_s=min(limits.shortest_s, whole_seconds(max(limits.total_s, 1))))
    seconds = [WholeSeconds(index, video, worth_keeping[index], unusable[index]) for index, video in videos.items()]
    spans = snap_edges(sorted(clip.span for clip in _place_clips(seconds, limits)), videos, limits)
    return Selection(spans, warnings + _events_left_out(videos, spans, worth_keeping, unusable))


def _worth_keeping(video: ScoredVideo, unusable: Mask) -> Mask:
    """What is not frozen. In a video that has nothing else, what stands out counts even if it never moves."""
    lively = ~unusable & ~video.frozen
    return lively if lively.any() else video.heuristics.active & ~unusable


def _place_clips(videos: Sequence[WholeSeconds], limits: ClipLimits) -> list[GrowingClip]:
    """Put short clips on the best moments and let them grow, giving up one nicety at a time while length is left."""
    budget = Budget(max(limits.total_s, 1), limits.max_clips or math.inf)
    whole_budget_s = whole_seconds(budget.spare_s)
    clips: list[GrowingClip] = []
    filler = BudgetFiller(HighlightCandidates(videos, limits.shortest_s, clips), budget)

    def falls_short() -> bool:
        return whole_seconds(budget.spare_s) > _TOLERATED_SHORTFALL * whole_budget_s

    typical_s = (limits.shortest_s + limits.longest_s) / 2
    while len(clips) < max(math.ceil(whole_budget_s / typical_s), len(videos)) and filler.take_best():
        pass
    grow_clips(clips, budget, limits.longest_s, across_cuts=False)
    while filler.take_best():
        grow_clips(clips[-1:], budget, limits.longest_s, across_cuts=False)
    if falls_short():
        grow_clips(clips, budget, limits.longest_s, across_cuts=True)
    # Halving a clip of the greatest length lets it take in a gap that is too short for a clip of its own.
    for clip in clips:  # The new halves are visited too.
        while falls_short() and budget.affords(_ONE_MORE_CLIP) and _can_split(clip, limits):
            budget.spend(_ONE_MORE_CLIP)
            clips.append(clip.split())
            grow_clips([clip, clips[-1]], budget, limits.longest_s, across_cuts=True)
    if len(videos) > 1 and length_tolerance_s(limits.total_s) < budget.spare_s < limits.shortest_s:
        _spend_remainder(videos, clips, budget, limits)
    return clips


def _spend_remainder(
    videos: Sequence[WholeSeconds], clips: list[GrowingClip], budget: Budget, limits: ClipLimits
) -> None:
    """Short videos can leave less than a clip's length over, and no room to grow. Then a default limit gives way."""
    if not limits.stated_shortest_s:
        BudgetFiller(HighlightCandidates(videos, whole_seconds(budget.spare_s), clips), budget).fill()
    elif not limits.stated_longest_s:
        grow_clips(clips, budget, math.inf, across_cuts=True)


def _can_split(clip: GrowingClip, limits: ClipLimits) -> bool:
    return clip.end - clip.start == limits.longest_s >= 2 * limits.shortest_s and bool(clip.free_neighbours)


def _events_left_out(
    videos: Videos, spans: Sequence[ClipSpan], worth_keeping: Mapping[int, Mask], unusable: Mapping[int, Mask]
) -> list[str]:
    if np.mean(np.concatenate([video.features.fixed_camera for video in videos.values()])) < _FIXED_CAMERA_SHARE:
        return []
    shown = {index: np.zeros(len(video.scores), bool) for index, video in videos.items()}
    for span in spans:
        shown[span.video][seconds_of(span.times_s)] = True
    is_shown = [
        shown[index][start:end].any()
        for index, video in videos.items()
        for start, end in runs(event_seconds(video) & video.adjusted & video.features.fixed_camera & ~unusable[index])
        if worth_keeping[index][start:end].any()
    ]
    if all(is_shown):
        return []
    advice = "Use the `events` preset to keep them all, or a longer duration."
    return [f"{len(is_shown) - sum(is_shown)} of {len(is_shown)} events did not fit and were left out. {advice}"]
