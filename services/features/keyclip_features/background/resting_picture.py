"""Finds the empty scene where it is seen less often than its visitors."""

import numpy as np

from keyclip.arrays import Floats, Mask, Pixels
from keyclip.schemas.features import cell_counts
from keyclip_features.background.model import (
    TUNING,
    Background,
    by_channel,
    exposed_like,
    fit_model,
    quantile,
    standing_out,
)


def correct_by_resting_picture(thumbnails: Pixels, is_sampled: Mask, start_s: int, result: Background) -> None:
    """Where visitors stay longer than the scene stays empty, a median shows a visitor, and the empty scene stands out.

    The empty scene is still the picture to which the camera returns most often.
    """
    first_s = max(
        min(
            start_s + (TUNING.resting_step_s - TUNING.resting_window_s) // 2, len(thumbnails) - TUNING.resting_window_s
        ),
        0,
    )
    nearby = thumbnails[first_s : first_s + TUNING.resting_window_s]
    window = fit_model(nearby, is_sampled[first_s : first_s + TUNING.resting_window_s])
    pictures = exposed_like(by_channel(nearby), window.picture)
    distances = _distances((pictures - window.picture) / window.tolerance_levels)
    same, other = distances < TUNING.same_picture_tolerances, distances > TUNING.other_picture_tolerances
    visits = np.array([_count_visits(*rows) for rows in zip(same, other, strict=True)])
    rest = int(np.argmax(visits**2 * np.sqrt(same.sum(axis=1))))
    if visits[rest] < TUNING.least_visits:
        return
    resting = window._replace(picture=quantile(pictures[same[rest]], 0.5, axis=0))
    first_visit, last_visit = np.flatnonzero(same[rest])[[0, -1]]
    seconds = np.arange(start_s, min(start_s + TUNING.resting_step_s, len(thumbnails)))
    rows = seconds - first_s
    rest_cells = standing_out(pictures[rows], [resting])
    local, against_rest = cell_counts(result.foreground_cells[seconds]), cell_counts(rest_cells)
    is_visitor = other[rest, rows] & (first_visit < rows) & (rows < last_visit) & result.fixed_camera[seconds]
    is_clearer = is_visitor & (against_rest > local)
    result.foreground_cells[seconds[is_clearer]] = rest_cells[is_clearer]
    is_ghost = ~other[rest, rows] & (against_rest < local * TUNING.ghost_share)
    result.foreground_cells[seconds[is_ghost]] = 0


def _distances(pictures: Floats) -> Floats:
    flat = pictures.reshape(len(pictures), -1)
    products = flat @ flat.T / flat.shape[1]
    distances: Floats = np.sqrt(np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0))
    return distances


def _count_visits(present: Mask, absent: Mask) -> int:
    """Seconds that are neither end no visit, so that a fidgeting person does not count many times."""
    return int(np.count_nonzero(np.diff(present[present | absent].astype(int), prepend=0) == 1))
