"""Lengthens or shortens clips a little, so that the reel's cuts fall on the music's beats."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from keyclip.clip_timing import frames_in_reel, reel_rate_of
from keyclip.schemas.music import Music
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Videos
from keyclip_classifier.time_series import overlapping, seconds_of

_REACH_S = 0.8
_SHORTEST_S = 1.5
_TOLERANCE_S = 0.02


def onto_beats(
    spans: Sequence[ClipSpan], videos: Videos, limits: ClipLimits, music: Music, is_fixed: Callable[[ClipSpan], bool]
) -> list[ClipSpan]:
    """`spans` are in the reel's order. A clip that `is_fixed`, or that has no room, keeps its length."""
    rate = reel_rate_of(videos[span.video].features.video for span in spans)

    def reel_s(span: ClipSpan) -> float:
        return float(frames_in_reel(span, videos[span.video].features.video, rate) / rate)

    ends_s = np.cumsum([reel_s(span) for span in spans]).tolist()
    if not (spans and music.beats_s):
        return list(spans)
    repeats_s = np.arange(math.ceil((ends_s[-1] + _REACH_S) / music.length_s)) * music.length_s
    beats_s = np.add.outer(repeats_s, music.beats_s).ravel()
    moved, at_s = list(spans), 0.0
    for number, span in enumerate(spans):
        # Aiming near where the cut was keeps small moves from adding up.
        near_s = beats_s[np.abs(beats_s - at_s - reel_s(span)) <= _REACH_S]
        near_s = near_s[near_s + ends_s[-1] - ends_s[number] <= max(limits.total_s, ends_s[-1]) + _TOLERANCE_S]
        changes_s = [beat_s - at_s - reel_s(span) for beat_s in sorted(near_s, key=lambda at: abs(at - ends_s[number]))]
        offers = () if is_fixed(span) else _changed(span, changes_s)
        neighbours = [other for other in moved[max(number - 1, 0) : number + 2] if other is not span]
        moved[number] = next((own for own in offers if _is_allowed(own, span, neighbours, videos, limits)), span)
        at_s += reel_s(moved[number])
    return moved


def _changed(span: ClipSpan, changes_s: Sequence[float]) -> Iterator[ClipSpan]:
    for change_s in map(float, changes_s):
        yield span._replace(end_s=round(span.end_s + change_s, 3))
        yield span._replace(start_s=round(span.start_s - change_s, 3))


def _is_allowed(
    changed: ClipSpan, span: ClipSpan, neighbours: Sequence[ClipSpan], videos: Videos, limits: ClipLimits
) -> bool:
    """It takes in no new cut, damage or other clip, loses no tag, and breaks no limit that the user stated."""
    features = videos[span.video].features
    if changed.start_s < 0 or changed.end_s > features.video.duration_s:
        return False
    shortest_s = min(limits.stated_shortest_s or _SHORTEST_S, span.length_s)
    return bool(
        shortest_s <= changed.length_s <= max(limits.stated_longest_s or math.inf, span.length_s)
        and len(overlapping(features.cuts_s, *changed.times_s)) <= len(overlapping(features.cuts_s, *span.times_s))
        and features.damaged[seconds_of(changed.times_s)].sum() <= features.damaged[seconds_of(span.times_s)].sum()
        and not any(span.start_s <= at_s <= span.end_s and at_s > changed.end_s for at_s in features.video.hilights_s)
        and not any(
            other.video == span.video and other.start_s < changed.end_s and changed.start_s < other.end_s
            for other in neighbours
        )
    )
