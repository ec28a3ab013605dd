"""Moves the edges of clips onto nearby cuts and pauses."""

from itertools import product

import numpy as np

from keyclip.arrays import Floats
from keyclip.video.info import Span

_REACH_S = 1.5
_CUT_MERIT, _PAUSE_MERIT, _COST_PER_S = 2.0, 1.0, 0.2
_PAUSE_MARGIN_S = 0.1
_LENGTH_TOLERANCE = 0.1
_EPSILON_S = 1e-6


def snap_edges(
    spans: list[Span], cuts_s: Floats, pauses_s: Floats, length_range_s: Span, budget_s: float, duration_s: float
) -> list[Span]:
    """Clips stay apart, within the budget, and no further outside `length_range_s` than they were."""
    # The cut lies somewhere between two samples. A clip ends on the first, and starts on the second.
    ends_on, starts_on = np.append(cuts_s[:, 0], duration_s), np.append(cuts_s[:, 1], 0)
    pauses_s = pauses_s + np.array([_PAUSE_MARGIN_S, -_PAUSE_MARGIN_S])
    chosen_s = sum(end - start for start, end in spans)
    least_total_s = min(chosen_s, budget_s - max(1, _LENGTH_TOLERANCE * budget_s))
    snapped, total_s = list(spans), chosen_s
    # Twice, so that early clips can use the time that later ones give up.
    for index in [*range(len(spans))] * 2:
        (start, end), present = spans[index], snapped[index]
        length_s, others_s = end - start, total_s - (present[1] - present[0])
        shortest_s = max(min(length_range_s[0], length_s), least_total_s - others_s) - _EPSILON_S
        longest_s = min(length_range_s[1], max(budget_s, chosen_s) - others_s) + _EPSILON_S
        earliest_s = snapped[index - 1][1] if index else 0
        latest_s = snapped[index + 1][0] if index + 1 < len(spans) else duration_s
        starts, ends = _places(start, starts_on, pauses_s), _places(end, ends_on, pauses_s)
        candidates = [
            *product(starts, ends),
            *((first, round(first + length_s, 3)) for first in starts),
            *((round(last - length_s, 3), last) for last in ends),
        ]
        merits = {
            (first, last): starts.get(first, 0)
            + ends.get(last, 0)
            - _COST_PER_S * (abs(first - start) + abs(last - end))
            for first, last in candidates
            if earliest_s <= first and last <= latest_s and shortest_s <= last - first <= longest_s
        }
        snapped[index] = first, last = max(merits, key=merits.__getitem__, default=present)
        total_s = others_s + last - first
    return snapped


def _places(edge_s: float, cuts_s: Floats, pauses_s: Floats) -> dict[float, float]:
    """Where an edge may go, with the merit of each place."""
    places = {float(edge_s): 0.0}
    for times_s, merit in ((np.clip(edge_s, pauses_s[:, 0], pauses_s[:, 1]), _PAUSE_MERIT), (cuts_s, _CUT_MERIT)):
        places |= dict.fromkeys(times_s[np.abs(times_s - edge_s) <= _REACH_S].round(3).tolist(), merit)
    return places
