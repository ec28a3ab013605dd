"""Has the background follow a light that comes on or goes off at once."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from keyclip.arrays import Floats, Mask, Pixels
from keyclip.schemas.features import CLEAR_CELL
from keyclip_features.background.lighting import is_light_step
from keyclip_features.background.model import (
    TUNING,
    Background,
    BackgroundModel,
    as_cells,
    by_channel,
    excess_over,
    exposed_like,
    fit_model,
    quantile,
    widened_row,
)
from keyclip_features.thumbnail_changes import steps_levels


def follow_light_steps(
    thumbnails: Pixels, is_sampled: Mask, window_around: Callable[[int], BackgroundModel], result: Background
) -> None:
    """The stretch between two steps of the light has a background of its own.

    That removes what no model of light can: hard shadows, glare and infrared.
    """
    fixed_s = np.flatnonzero(result.fixed_camera[1:]) + 1
    steps_s = [second for second in fixed_s.tolist() if is_light_step(thumbnails[second - 1], thumbnails[second])]
    result.difference_cells[steps_s] = 0
    result.passing_cells[[second - back for second in steps_s for back in (0, 1)]] = 0
    found = result.foreground_cells.copy()
    for start_s, end_s in _stretches(steps_s, len(thumbnails)):
        own, usual = slice(start_s, end_s), window_around((start_s + end_s) // 2)
        tolerance_levels = usual.tolerance_levels
        if is_sampled[own].sum() > TUNING.shortest_fixed_s:
            tolerance_levels = np.maximum(
                tolerance_levels, fit_model(thumbnails[own], is_sampled[own]).tolerance_levels
            )
        # Leaves can be restless under one light and calm under another.
        is_noisier = tolerance_levels > TUNING.foreground_tolerances * usual.tolerance_levels
        against_own, is_doubted = _against_own_light(thumbnails[own], tolerance_levels, found[own]), is_noisier.copy()
        for edge_s, across_s in ((start_s, start_s - 1), (end_s - 1, end_s)):
            if max(edge_s, across_s) in steps_s:
                is_relit = (
                    steps_levels(thumbnails[edge_s], thumbnails[across_s]).ravel() > TUNING.least_tolerance_levels
                )
                is_absorbed = _visitor_cells(found[across_s]) & ~widened_row(against_own[edge_s - start_s] > 0)
                is_doubted |= widened_row(is_relit) & ~is_absorbed
        cells = result.foreground_cells[own]
        cells[:, is_doubted] = np.minimum(cells, against_own)[:, is_doubted]
        result.difference_cells[own, is_noisier] = 0


def _stretches(steps_s: list[int], seconds: int) -> Iterator[tuple[int, int]]:
    """Of a long one only the ends, as its middle is far from any other light."""
    reach_s = TUNING.resting_window_s
    for start_s, end_s in pairwise([0, *steps_s, seconds] if steps_s else []):
        if end_s - start_s > 2 * reach_s:
            yield from ((start_s, start_s + reach_s), (end_s - reach_s, end_s))
        # A cloud changes the light every second, and would make each picture its own background.
        elif end_s - start_s >= TUNING.shortest_light_s:
            yield start_s, end_s


def _against_own_light(thumbnails: Pixels, tolerance_levels: Floats, found: Pixels) -> Pixels:
    """What the light leaves is the same in the first, the last and the usual picture. A visitor is in only some.

    Where the earlier background never fits, the middle one of the three takes its place.
    """
    pictures = by_channel(thumbnails)
    median = quantile(pictures, 0.5, axis=0)
    three = np.array([median, *exposed_like(pictures[[0, -1]], median)])
    *each, middle = (
        as_cells(excess_over(pictures, BackgroundModel(own, tolerance_levels, fixed=True)))
        for own in (*three, quantile(three, 0.5, axis=0))
    )
    never_fits = widened_row((found > 0).mean(axis=0) > TUNING.never_fitting_share)
    return np.where(never_fits, middle, np.max(each, axis=0))


def _visitor_cells(cells: Pixels) -> Mask:
    """Whoever was in view before the light changed is no part of the new background."""
    visitor = widened_row(cells > CLEAR_CELL // 2)
    return visitor if visitor.mean() < TUNING.largest_visitor_share else np.zeros_like(visitor)
