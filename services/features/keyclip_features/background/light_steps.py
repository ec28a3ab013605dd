"""Has the background follow a light that comes on or goes off at once."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from keyclip.arrays import Mask, Pixels
from keyclip.schemas.features import CLEAR_CELL
from keyclip_features.background.lighting import is_light_step
from keyclip_features.background.model import (
    TUNING,
    Background,
    BackgroundModel,
    as_cells,
    by_channel,
    excess_over,
    fit_model,
    widened_row,
)
from keyclip_features.thumbnail_changes import steps_levels


def follow_light_steps(
    thumbnails: Pixels, is_sampled: Mask, window_around: Callable[[int], BackgroundModel], result: Background
) -> None:
    """After a lamp or night mode comes on, its first picture is a background too, and so is its last.

    That removes what no model of light can: hard shadows, glare and infrared.
    """
    fixed_s = np.flatnonzero(result.fixed_camera[1:]) + 1
    steps_s = [second for second in fixed_s.tolist() if is_light_step(thumbnails[second - 1], thumbnails[second])]
    result.difference_cells[steps_s] = 0
    result.passing_cells[[second - back for second in steps_s for back in (0, 1)]] = 0
    found = result.foreground_cells.copy()
    for start_s, end_s in pairwise([0, *steps_s, len(thumbnails)]):
        for anchor_s, across_s in ((start_s, start_s - 1), (end_s - 1, end_s)):
            # A cloud changes the light every second, and would make each picture its own background.
            if not 0 <= across_s < len(thumbnails) or end_s - start_s < TUNING.shortest_light_s:
                continue
            near = slice(
                max(start_s, anchor_s - TUNING.resting_window_s), min(end_s, anchor_s + TUNING.resting_window_s)
            )
            usual = window_around(anchor_s)
            tolerance_levels = usual.tolerance_levels
            if is_sampled[near].sum() > TUNING.shortest_fixed_s:
                tolerance_levels = np.maximum(
                    tolerance_levels, fit_model(thumbnails[near], is_sampled[near]).tolerance_levels
                )
            # Leaves can be restless under one light and calm under another.
            is_noisier = tolerance_levels > TUNING.foreground_tolerances * usual.tolerance_levels
            is_relit = steps_levels(thumbnails[anchor_s], thumbnails[across_s]).ravel() > TUNING.least_tolerance_levels
            is_doubted = is_noisier | (widened_row(is_relit) & ~_visitor_cells(found[across_s]))
            anchor = BackgroundModel(by_channel(thumbnails[[anchor_s]])[0], tolerance_levels, fixed=True)
            cells = result.foreground_cells[near]
            if len(rows := np.flatnonzero((cells * is_doubted).any(axis=1))):
                against_anchor = as_cells(excess_over(by_channel(thumbnails[near][rows]), anchor))
                cells[rows] = np.where(is_doubted, np.minimum(cells[rows], against_anchor), cells[rows])
            result.difference_cells[near, is_noisier] = 0


def _visitor_cells(cells: Pixels) -> Mask:
    """Whoever was in view before the light changed is no part of the new background."""
    visitor = widened_row(cells > CLEAR_CELL // 2)
    return visitor if visitor.mean() < TUNING.largest_visitor_share else np.zeros_like(visitor)
