"""Finds what stands out from the background in each second of a video."""

import math
from functools import lru_cache

import cv2
import numpy as np
from scipy.ndimage import binary_dilation

from keyclip.arrays import Ints, Mask, Pixels
from keyclip.schemas.features import CLEAR_CELL, GRID, cell_counts
from keyclip_features.background.light_steps import follow_light_steps
from keyclip_features.background.model import (
    TUNING,
    Background,
    BackgroundModel,
    as_cells,
    by_channel,
    fit_model,
    standing_out,
    widened_row,
)
from keyclip_features.background.resting_picture import correct_by_resting_picture


def find_background(thumbnails: Pixels, is_sampled: Mask, swings_levels: Pixels) -> Background:
    """A second that was not sampled repeats the thumbnail before, and so tells nothing of noise or steadiness.

    `swings_levels` tells for each second how far each cell moved among all of its samples.
    """
    seconds = len(thumbnails)
    result = Background(np.zeros(seconds, bool), *np.zeros((3, seconds, math.prod(GRID)), np.uint8))
    if seconds < TUNING.shortest_fixed_s:
        return result

    @lru_cache(maxsize=4 * TUNING.window_s // TUNING.step_s)
    def window_at(start_s: int) -> BackgroundModel:
        window = slice(start_s, start_s + TUNING.window_s)
        return fit_model(thumbnails[window], is_sampled[window])

    for start_s in range(0, seconds, TUNING.step_s):
        step = slice(start_s, start_s + TUNING.step_s)
        before, around, after = (
            window_at(max(min(start_s + offset_s, seconds - TUNING.window_s), 0))
            for offset_s in (TUNING.step_s - TUNING.window_s, (TUNING.step_s - TUNING.window_s) // 2, 0)
        )
        if not around.fixed:
            continue
        # What matches the past or the future has come to stay: a parked car, the next slide, a clock's minute.
        pictures = by_channel(thumbnails[step])
        result.fixed_camera[step] = True
        result.foreground_cells[step] = standing_out(pictures, [before, around, after])
        earlier = by_channel(thumbnails[np.maximum(np.arange(len(pictures)) + start_s - 1, 0)])
        result.difference_cells[step] = standing_out(pictures, [around._replace(picture=earlier)])
        swings = swings_levels[step].reshape(len(pictures), -1) / around.tolerance_levels
        result.passing_cells[step] = as_cells(swings / TUNING.swing_tolerances)
    for start_s in range(0, seconds, TUNING.resting_step_s):
        if result.fixed_camera[start_s : start_s + TUNING.resting_step_s].any():
            correct_by_resting_picture(thumbnails, is_sampled, start_s, result)

    def window_around(second: int) -> BackgroundModel:
        start_s = second // TUNING.step_s * TUNING.step_s + (TUNING.step_s - TUNING.window_s) // 2
        return window_at(max(min(start_s, seconds - TUNING.window_s), 0))

    follow_light_steps(thumbnails, is_sampled, window_around, result)
    for cells in (result.foreground_cells, result.difference_cells):
        _drop_specks(cells, np.flatnonzero(is_sampled))
    # A swing is light or noise, unless a thing is in view around then.
    is_busy = binary_dilation(result.foreground >= 1) & is_sampled
    is_local = cell_counts(result.passing_cells) < TUNING.largest_visitor_share * math.prod(GRID)
    result.passing_cells[~(is_busy & is_local)] = 0
    # Or a gust that one sample caught would seem to last until the next.
    sampled_s, skipped_s = np.flatnonzero(is_sampled), np.flatnonzero(~is_sampled)
    following_s = sampled_s[np.minimum(np.searchsorted(sampled_s, skipped_s), len(sampled_s) - 1)]
    for neighbour_s in (sampled_s[np.maximum(np.searchsorted(sampled_s, skipped_s) - 1, 0)], following_s):
        foreground = result.foreground
        is_fainter = foreground[neighbour_s] < foreground[skipped_s]
        result.foreground_cells[skipped_s[is_fainter]] = result.foreground_cells[neighbour_s[is_fainter]]
    return result


def _drop_specks(cells: Pixels, sampled_s: Ints) -> None:
    """Rain and snow touch single cells here and there. A thing fills several, or stays near where it was."""
    is_set = cells[sampled_s] > 0
    for row in np.flatnonzero(is_set.any(axis=1)):
        own = cells[sampled_s[row]]
        around = cv2.boxFilter(own.reshape(GRID), cv2.CV_32F, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
        lasts = widened_row(is_set[[other for other in (row - 1, row + 1) if 0 <= other < len(is_set)]].any(axis=0))
        own[(around.ravel() < TUNING.least_speck_cells * CLEAR_CELL) & ~lasts] = 0
