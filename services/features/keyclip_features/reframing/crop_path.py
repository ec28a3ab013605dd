"""The path of a crop that keeps a subject in view: still where it can be, and otherwise at a steady pace."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import linprog

from keyclip.arrays import Floats


@dataclass(frozen=True)
class PathTuning:
    """The path is the one of least cost. Costs are linear, so that it has true holds and no drift.

    Attributes:
        slack: The subject may stray this share of the crop from its centre.
        stray_cost: For each sample in which it strays further, by the distance.
        limit: From this share on, it is about to leave the picture.
        limit_cost: Likewise for that. It outweighs the rest.
        off_centre_cost: Likewise for any distance from the centre.
        travel_cost: For the distance that the crop moves.
        turn_cost: For each change of its speed.
        still_percentile: The crop is still if the subject keeps within the slack of one place, but for this share of
            the time on each side.
        easing_samples: The sigma by which the path's corners are rounded.
        planned_samples: A longer shot is planned in pieces of this length, which keeps the work linear.
    """

    slack: float = 0.17
    stray_cost: float = 3
    limit: float = 0.25
    limit_cost: float = 30
    off_centre_cost: float = 0.08
    travel_cost: float = 1
    turn_cost: float = 4
    still_percentile: float = 3
    easing_samples: float = 0.8
    planned_samples: int = 300


TUNING = PathTuning()
# The piece before has fixed the first of these, and the last are planned again with the piece after.
_FIXED_SAMPLES, _LOOK_AHEAD_SAMPLES = 2, 25


def crop_centres(subject: Floats, crop: float) -> Floats:
    """One for each sample. All are shares of the side that is cropped, and the subject is NaN where none is seen."""
    subject, slack = subject.clip(crop / 2, 1 - crop / 2), TUNING.slack * crop
    if np.isnan(subject).all():
        return np.full(len(subject), 0.5)
    low, middle, high = np.nanpercentile(subject, [TUNING.still_percentile, 50, 100 - TUNING.still_percentile])
    if high - low <= 2 * slack or len(subject) <= _FIXED_SAMPLES:
        return np.full(len(subject), np.clip(middle, high - slack, low + slack))
    centres = np.full(len(subject), np.nan)
    for start in range(0, len(subject), TUNING.planned_samples):
        piece = slice(max(start - _FIXED_SAMPLES, 0), start + TUNING.planned_samples + _LOOK_AHEAD_SAMPLES)
        fixed = centres[piece.start : start]
        centres[piece] = _cheapest(subject[piece], crop, fixed)
    eased, reach = gaussian_filter1d(centres, TUNING.easing_samples, mode="nearest"), TUNING.limit * crop
    return np.asarray(np.fmin(np.fmax(eased, subject - reach), subject + reach))


def _cheapest(subject: Floats, crop: float, fixed: Floats) -> Floats:
    """A linear programme. Each row of a term costs its weight times how far it misses its aim by more than a margin."""
    count, is_seen = len(subject), ~np.isnan(subject)
    centre = sparse.eye_array(count, format="csr")
    speed = centre[1:] - centre[:-1]
    terms = [
        (centre[is_seen], subject[is_seen], TUNING.limit * crop, TUNING.limit_cost),
        (centre[is_seen], subject[is_seen], TUNING.slack * crop, TUNING.stray_cost),
        (centre[is_seen], subject[is_seen], 0, TUNING.off_centre_cost),
        (speed, np.zeros(count - 1), 0, TUNING.travel_cost),
        (speed[1:] - speed[:-1], np.zeros(count - 2), 0, TUNING.turn_cost),
    ]
    rows, aims = sparse.vstack([term[0] for term in terms]), np.concatenate([term[1] for term in terms])
    margins, weights = (np.concatenate([np.full(len(term[1]), term[field]) for term in terms]) for field in (2, 3))
    misses = sparse.eye_array(len(aims))
    bounds = [(at, at) for at in fixed] + [(crop / 2, 1 - crop / 2)] * (count - len(fixed)) + [(0, None)] * len(aims)
    solved = linprog(
        np.concatenate([np.zeros(count), weights]),
        A_ub=sparse.block_array([[rows, -misses], [-rows, -misses]]),
        b_ub=np.concatenate([aims + margins, margins - aims]),
        bounds=bounds,
    )
    return np.asarray(solved.x[:count])
