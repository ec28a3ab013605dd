"""Moves the edges of clips onto nearby cuts and pauses, and off slivers of the neighbouring shots."""

from itertools import product

import numpy as np

from keyclip.arrays import Floats
from keyclip.features import Features
from keyclip.video.info import Span

_REACH_S = 1.5
_CUT_MERIT, _PAUSE_MERIT, _COST_PER_S = 2.0, 1.0, 0.2
_PAUSE_MARGIN_S = 0.1
_LENGTH_TOLERANCE = 0.1
_EPSILON_S = 1e-6
# Less of a shot than this is seen as a flash.
_SLIVER_S = 0.5
_SLIVER_COST, _SHORT_CLIP_COST, _PAST_SLIVER_MERIT = 10.0, 2.5, -1.0
_ROUNDING_S = 1e-3


def without_slivers(span: Span, cuts_s: Floats, shortest_s: float = _SLIVER_S) -> Span:
    """The span less any sliver of a shot at either end, if it then still lasts `shortest_s`."""
    start_s, end_s = span
    before_s, after_s = cuts_s.T
    opening = (before_s - _SLIVER_S + _ROUNDING_S < start_s) & (start_s < after_s - _ROUNDING_S)
    closing = (before_s + _ROUNDING_S < end_s) & (end_s < after_s + _SLIVER_S - _ROUNDING_S)
    start_s, end_s = float(after_s[opening].max(initial=start_s)), float(before_s[closing].min(initial=end_s))
    return (start_s, end_s) if end_s - start_s >= shortest_s else span


def snap_edges(spans: list[Span], features: Features, length_range_s: Span, budget_s: float, give: float) -> list[Span]:
    """Clips stay apart, within the budget, and no further outside `length_range_s` than they were.

    Only to keep to its shot may a clip fall short, by up to the share `give`.
    """
    cuts_s, duration_s = features.cuts_s, features.video.duration_s
    # The cut lies somewhere between two samples. A clip ends on the first, and starts on the second.
    ends_on, starts_on = np.append(cuts_s[:, 0], duration_s), np.append(cuts_s[:, 1], 0)
    pauses_s = features.pauses_s + np.array([_PAUSE_MARGIN_S, -_PAUSE_MARGIN_S])
    chosen_s = sum(end - start for start, end in spans)
    least_total_s = min(chosen_s, budget_s - max(1, _LENGTH_TOLERANCE * budget_s))
    snapped, total_s = list(spans), chosen_s
    # Clips with slivers go first. Then all go twice, so that early ones can use the time that later ones give up.
    with_slivers = [index for index, span in enumerate(spans) if without_slivers(span, cuts_s) != span]
    for index in with_slivers + [*range(len(spans))] * 2:
        (start, end), present = spans[index], snapped[index]
        length_s, others_s = end - start, total_s - (present[1] - present[0])
        full_s = min(length_range_s[0], length_s) - _EPSILON_S
        shortest_s = max(full_s * (1 - give), least_total_s - others_s - _EPSILON_S)
        longest_s = min(length_range_s[1], max(budget_s, chosen_s) - others_s) + _EPSILON_S
        earliest_s = snapped[index - 1][1] if index else 0
        latest_s = snapped[index + 1][0] if index + 1 < len(spans) else duration_s
        starts = _places(start, starts_on, pauses_s, cuts_s[:, 0] - _SLIVER_S)
        ends = _places(end, ends_on, pauses_s, cuts_s[:, 1] + _SLIVER_S)
        candidates = [
            *product(starts, ends),
            *((first, round(first + length_s, 3)) for first in starts),
            *((round(last - length_s, 3), last) for last in ends),
        ]
        merits = {
            (first, last): starts.get(first, 0)
            + ends.get(last, 0)
            - _COST_PER_S * (abs(first - start) + abs(last - end))
            - _SHORT_CLIP_COST * (last - first < full_s)
            - _SLIVER_COST * np.not_equal(without_slivers((first, last), cuts_s, -np.inf), (first, last)).sum()
            for first, last in candidates
            if earliest_s <= first and last <= latest_s and shortest_s <= last - first <= longest_s
        }
        snapped[index] = first, last = max(merits, key=merits.__getitem__, default=present)
        total_s = others_s + last - first
    return snapped


def _places(edge_s: float, cuts_s: Floats, pauses_s: Floats, past_slivers_s: Floats) -> dict[float, float]:
    """Where an edge may go, with the merit of each place."""
    places: dict[float, float] = {}
    for times_s, merit in (
        (past_slivers_s, _PAST_SLIVER_MERIT),
        (np.array([float(edge_s)]), 0.0),
        (np.clip(edge_s, pauses_s[:, 0], pauses_s[:, 1]), _PAUSE_MERIT),
        (cuts_s, _CUT_MERIT),
    ):
        places |= dict.fromkeys(times_s[np.abs(times_s - edge_s) <= _REACH_S].round(3).tolist(), merit)
    return places
