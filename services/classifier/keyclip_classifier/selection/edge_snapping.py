"""Moves the edges of clips onto nearby cuts and pauses, and off swings and slivers of the neighbouring shots.

A cut lies somewhere between two samples. A clip ends on the first, and starts on the second.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from keyclip.arrays import Floats
from keyclip.media.video_info import Span
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.budget_filler import EPSILON_S, length_tolerance_s
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Videos
from keyclip_classifier.time_series import overlapping, seconds_of

_ROUNDING_S = 1e-3


@dataclass(frozen=True)
class SnappingTuning:
    """Where an edge goes. Each clip takes the two edges with the most merit, less their costs.

    Attributes:
        reach_s: The furthest that an edge moves.
        cut_merit: Of an edge on a cut, or at an end of the video.
        pause_merit: Of an edge in a pause of the sound.
        pause_margin_s: How far inside the pause it must be.
        cost_per_s: Of moving an edge.
        sliver_s: Less of a shot than this is seen as a flash.
        sliver_cost: Of an edge that leaves such a sliver.
        past_sliver_merit: Of an edge that shows just enough of the neighbouring shot. It is the last resort.
        short_clip_share: By how much a clip may fall below the default shortest length, to keep to its shot.
        short_clip_cost: Of doing so.
        late_for_burst_cost: Of moving a start past the onset of a bang or a cheer.
        swing_cost: Of an edge in the middle of a swing of the camera, unless it is on a cut.
    """

    reach_s: float = 1.5
    cut_merit: float = 2
    pause_merit: float = 1
    pause_margin_s: float = 0.1
    cost_per_s: float = 0.2
    sliver_s: float = 0.5
    sliver_cost: float = 10
    past_sliver_merit: float = -1
    short_clip_share: float = 0.2
    short_clip_cost: float = 2.5
    late_for_burst_cost: float = 2.5
    swing_cost: float = 3


TUNING = SnappingTuning()


def without_slivers(span: ClipSpan, cuts_s: Floats, shortest_s: float) -> ClipSpan:
    """The span less any sliver of a shot at either end, if it then still lasts `shortest_s`."""
    nearby = overlapping(cuts_s, span.start_s - TUNING.sliver_s, span.end_s + TUNING.sliver_s).tolist()
    trimmed = ClipSpan(span.video, _start_past_sliver(span.start_s, nearby), _end_before_sliver(span.end_s, nearby))
    return trimmed if trimmed.length_s >= shortest_s else span


def snap_edges(spans: Sequence[ClipSpan], videos: Videos, limits: ClipLimits) -> list[ClipSpan]:
    """Sorted clips stay apart, in their videos and within the total length. None strays from the range of lengths."""
    total_s = sum(span.length_s for span in spans)
    least_total_s = min(total_s, limits.total_s - length_tolerance_s(limits.total_s))
    most_total_s = max(total_s, limits.total_s)
    choices = [_ranked_choices(span, videos[span.video], limits) for span in spans]
    with_slivers = [
        index
        for index, span in enumerate(spans)
        if without_slivers(span, videos[span.video].features.cuts_s, TUNING.sliver_s) != span
    ]
    snapped = list(spans)
    # Clips with slivers go first. Then all go twice, so that early ones can use the time that later ones give up.
    for index in with_slivers + [*range(len(spans))] * 2:
        others_s = total_s - snapped[index].length_s
        earliest_s, latest_s = _room_s(snapped, index, videos[spans[index].video].duration_s)
        for start_s, end_s in choices[index].tolist():
            fits_total = least_total_s - EPSILON_S <= others_s + end_s - start_s <= most_total_s + EPSILON_S
            if fits_total and earliest_s <= start_s and end_s <= latest_s:
                snapped[index] = ClipSpan(spans[index].video, start_s, end_s)
                break
        total_s = others_s + snapped[index].length_s
    return snapped


def _room_s(spans: Sequence[ClipSpan], index: int, duration_s: float) -> Span:
    """From the end of the clip before this one in its video, to the start of the one after."""
    video = spans[index].video
    has_earlier = index > 0 and spans[index - 1].video == video
    has_later = index + 1 < len(spans) and spans[index + 1].video == video
    return spans[index - 1].end_s if has_earlier else 0, spans[index + 1].start_s if has_later else duration_s


def _ranked_choices(span: ClipSpan, video: ScoredVideo, limits: ClipLimits) -> Floats:
    """Each start and end that the clip could have if it were alone, the best first."""
    features, margin_s = video.features, TUNING.reach_s + 2 * TUNING.sliver_s
    around_s = span.start_s - margin_s, span.end_s + margin_s
    cuts_s, pauses_s = overlapping(features.cuts_s, *around_s), overlapping(features.pauses_s, *around_s)
    before_s, after_s, swings_s = *cuts_s.T, overlapping(features.swings_s, *around_s)
    starts = _places(span.start_s, np.append(after_s, 0), pauses_s, swings_s, before_s - TUNING.sliver_s)
    ends = _places(
        span.end_s, np.append(before_s, features.video.duration_s), pauses_s, swings_s, after_s + TUNING.sliver_s
    )
    pairs = [
        *product(starts, ends),
        *((start_s, round(start_s + span.length_s, 3)) for start_s in starts),
        *((round(end_s - span.length_s, 3), end_s) for end_s in ends),
    ]
    full_s = min(limits.shortest_s, span.length_s) - EPSILON_S
    shortest_s = full_s if limits.stated_shortest_s else full_s * (1 - TUNING.short_clip_share)
    cuts, damaged_s = cuts_s.tolist(), features.damaged[seconds_of(span.times_s)].sum()
    swings = swings_s.tolist()
    opens_on_burst = bool(video.heuristics.has_burst[int(span.start_s)])
    merits = {
        (start_s, end_s): starts.get(start_s, 0)
        + ends.get(end_s, 0)
        - TUNING.cost_per_s * (abs(start_s - span.start_s) + abs(end_s - span.end_s))
        - TUNING.short_clip_cost * (end_s - start_s < full_s)
        - TUNING.late_for_burst_cost * (opens_on_burst and start_s > span.start_s)
        - TUNING.swing_cost * (_is_inside(start_s, swings) and starts.get(start_s) != TUNING.cut_merit)
        - TUNING.swing_cost * (_is_inside(end_s, swings) and ends.get(end_s) != TUNING.cut_merit)
        - TUNING.sliver_cost
        * ((_start_past_sliver(start_s, cuts) > start_s) + (_end_before_sliver(end_s, cuts) < end_s))
        for start_s, end_s in pairs
        if shortest_s <= end_s - start_s <= max(limits.longest_s, span.length_s) + EPSILON_S
        and features.damaged[seconds_of((max(start_s, 0), end_s))].sum() <= damaged_s
    }
    return np.array(sorted(merits, key=merits.__getitem__, reverse=True))


def _places(
    edge_s: float, cuts_s: Floats, pauses_s: Floats, swings_s: Floats, past_slivers_s: Floats
) -> dict[float, float]:
    """Where an edge may go, with the merit of each place."""
    in_pauses_s = np.clip(edge_s, pauses_s[:, 0] + TUNING.pause_margin_s, pauses_s[:, 1] - TUNING.pause_margin_s)
    places: dict[float, float] = {}
    for times_s, merit in (
        (past_slivers_s, TUNING.past_sliver_merit),
        (np.append(swings_s, edge_s), 0),
        (in_pauses_s, TUNING.pause_merit),
        (cuts_s, TUNING.cut_merit),
    ):
        places |= dict.fromkeys(times_s[np.abs(times_s - edge_s) <= TUNING.reach_s].round(3).tolist(), merit)
    return places


def _is_inside(time_s: float, spans_s: Sequence[Span]) -> bool:
    return any(start_s + _ROUNDING_S < time_s < end_s - _ROUNDING_S for start_s, end_s in spans_s)


def _start_past_sliver(start_s: float, cuts_s: Sequence[Span]) -> float:
    reach_s = TUNING.sliver_s - _ROUNDING_S
    return max((after for before, after in cuts_s if before - reach_s < start_s < after - _ROUNDING_S), default=start_s)


def _end_before_sliver(end_s: float, cuts_s: Sequence[Span]) -> float:
    reach_s = TUNING.sliver_s - _ROUNDING_S
    return min((before for before, after in cuts_s if before + _ROUNDING_S < end_s < after + reach_s), default=end_s)
