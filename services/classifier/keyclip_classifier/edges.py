"""Moves the edges of clips onto nearby cuts and pauses."""

from itertools import product

import numpy as np

from keyclip.arrays import Floats
from keyclip.video.info import Span

_REACH_S = 1.5
_CUT_MERIT, _PAUSE_MERIT, _COST_PER_S = 2.0, 1.0, 0.2
_PAUSE_MARGIN_S = 0.1
_EPSILON_S = 1e-6


def snap_edges(
    spans: list[Span], cuts_s: Floats, pauses_s: Floats, length_range_s: Span, budget_s: float, duration_s: float
) -> list[Span]:
    """Clips stay apart, within the budget, and no further outside `length_range_s` than they were."""
    # The cut lies somewhere between two samples. A clip ends on the first, and starts on the second.
    ends_on, starts_on = np.append(cuts_s[:, 0], duration_s), np.append(cuts_s[:, 1], 0)
    pauses_s = pauses_s + np.array([_PAUSE_MARGIN_S, -_PAUSE_MARGIN_S])
    spare_s = budget_s - sum(end - start for start, end in spans)
    snapped: list[Span] = []
    for index, (start, end) in enumerate(spans):
        length_s = end - start
        shortest_s = min(length_range_s[0], length_s)
        longest_s = max(min(length_range_s[1], length_s + spare_s), length_s)
        earliest_s = snapped[-1][1] if snapped else 0
        latest_s = spans[index + 1][0] if index + 1 < len(spans) else duration_s
        starts, ends = _places(start, starts_on, pauses_s), _places(end, ends_on, pauses_s)
        candidates = [
            *((first, last, starts[first] + ends[last]) for first, last in product(starts, ends)),
            *((first, first + length_s, starts[first]) for first in starts),
            *((last - length_s, last, ends[last]) for last in ends),
        ]
        first, last, _ = max(
            (
                (first, last, merit - _COST_PER_S * (abs(first - start) + abs(last - end)))
                for first, last, merit in candidates
                if earliest_s - _EPSILON_S <= first
                and last <= latest_s + _EPSILON_S
                and shortest_s - _EPSILON_S <= last - first <= longest_s + _EPSILON_S
            ),
            key=lambda candidate: candidate[2],
        )
        spare_s -= last - first - length_s
        snapped.append((round(first, 3), round(last, 3)))
    return snapped


def _places(edge_s: float, cuts_s: Floats, pauses_s: Floats) -> dict[float, float]:
    """Where an edge may go, with the merit of each place."""
    places = {edge_s: 0.0}
    for times_s, merit in ((np.clip(edge_s, pauses_s[:, 0], pauses_s[:, 1]), _PAUSE_MERIT), (cuts_s, _CUT_MERIT)):
        places |= dict.fromkeys(times_s[np.abs(times_s - edge_s) <= _REACH_S].tolist(), merit)
    return places
