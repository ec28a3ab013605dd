"""Tells a change of light from a thing that has come into view, on thumbnails. Levels run from 0 to 255.

Light scales what is there, smoothly or with its pattern showing through. A thing has edges, and hides the pattern.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from keyclip.arrays import Floats, Mask, Pixels, unit_rows


@dataclass(frozen=True)
class LightTuning:
    """A patch is a connected set of cells that differ from the background.

    Attributes:
        least_patch_cells: A smaller patch is never light.
        whole_picture_share: Where a patch is larger than this, colours may have changed too, as in night mode.
        fitted_share: The new tones are fitted to this share of the cells, as a visitor may fill the rest.
        least_contrast_share: A picture that keeps less of its contrast is covered, unless it is dark.
        dark_levels: Its mean is then below this.
        offset_levels: Added before a gain is taken, so that the noise of dark cells does not set it.
        smoothing_cells: The sigma over which the gain of light is smooth.
        soft_share: Light leaves less than this share of a patch's difference unexplained.
        pattern_correlation: Or its fine pattern is this like the background's.
        least_pattern_contrast: That tells something only where the background's cells differ by this share.
        slack_share: Under changed light, a cell's tolerance grows by this share of the change.
        cloud_share: From this share of changed cells, one smooth light is tried for the whole picture.
        same_view_correlation: Of the whole picture's pattern and the background's, for a camera that has not moved.
        step_levels: A cell takes part in a step of the light if it changes by this much within a second.
        least_step_cells: A step has a patch of at least this many cells.
        unexplained_step_share: Light explains all but this share of them.
        switch_cell_share: Or it has this share of all cells, as in a switch to infrared.
        same_edges_correlation: Of the edges before and after that, which tells it from a cut to another scene.
    """

    least_patch_cells: int = 12
    whole_picture_share: float = 0.4
    fitted_share: float = 0.8
    least_contrast_share: float = 0.15
    dark_levels: float = 25
    offset_levels: float = 8
    smoothing_cells: float = 1
    soft_share: float = 0.13
    pattern_correlation: float = 0.8
    least_pattern_contrast: float = 0.015
    slack_share: float = 0.1
    cloud_share: float = 0.08
    same_view_correlation: float = 0.9
    step_levels: float = 10
    least_step_cells: int = 24
    unexplained_step_share: float = 0.35
    switch_cell_share: float = 0.7
    same_edges_correlation: float = 0.5


TUNING = LightTuning()
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def without_light(picture: Floats, background: Floats, tolerance_levels: Floats, excess: Floats) -> Floats:
    """`excess` is each cell's difference in tolerances. Gives what is left of it once light is accounted for."""
    if not (patches := _patches(excess > 1, TUNING.least_patch_cells)):
        return excess
    # Light has colours of its own, and night mode has none, so only brightness is compared.
    grey, usual, left = _grey(picture), _grey(background), excess.copy()
    tries, whole = [(usual, patch) for patch in patches], np.ones(excess.shape, bool)
    if np.mean(excess > 1) > TUNING.whole_picture_share:
        tries += [(expected, whole) for expected in (usual, _tone_mapped(background, grey)) if expected is not None]
    elif np.mean(excess > 1) > TUNING.cloud_share and keeps_pattern(picture, background):
        tries.append((usual, whole))
    for expected, patch in tries:
        if (relit := _relit(grey, expected, patch, tolerance_levels)) is not None:
            slack_levels = TUNING.slack_share * np.abs(relit - usual)
            unexplained = np.abs(grey - relit) / (tolerance_levels + slack_levels)
            left = np.where(patch, np.minimum(left, unexplained), left)
    return left


def is_light_step(before: Pixels, after: Pixels) -> bool:
    """Whether much has changed from one second to the next, and nearly all of that is light."""
    first, second = before.astype(np.float32), after.astype(np.float32)
    tolerance_levels = np.full(first.shape[:2], TUNING.step_levels, np.float32)
    excess = np.abs(second - first).max(axis=2) / tolerance_levels
    if not _patches(excess > 1, TUNING.least_step_cells):
        return False
    changed = np.count_nonzero(excess > 1)
    if changed > TUNING.switch_cell_share * excess.size and _share_edges(before, after):
        return True
    left = np.count_nonzero(without_light(second, first, tolerance_levels, excess) > 1)
    return bool(left < TUNING.unexplained_step_share * changed)


def keeps_pattern(picture: Floats, background: Floats) -> bool:
    """Whether both show the same scene from the same place, whatever its light."""
    correlation = _pattern_correlation(_grey(picture), _grey(background), np.ones(picture.shape[:2], bool), _smooth)
    return correlation > TUNING.same_view_correlation


def _patches(cells: Mask, least_cells: int) -> list[Mask]:
    count, labels, sizes, _ = cv2.connectedComponentsWithStats(cells.astype(np.uint8))
    return [labels == label for label in range(1, count) if sizes[label, cv2.CC_STAT_AREA] >= least_cells]


def _share_edges(before: Pixels, after: Pixels) -> bool:
    """Under infrared, surfaces reflect quite otherwise, but their edges stay where they are."""
    edges = [cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, _NEIGHBOURS).reshape(-1, 3) for rgb in (before, after)]
    first, second = (unit_rows((own - own.mean(axis=0)).T) for own in edges)
    return bool((first @ second.T).max() > TUNING.same_edges_correlation)


def _tone_mapped(background: Floats, grey: Floats) -> Floats | None:
    """The background in the picture's tones. The second fit leaves out what the first did not suit."""
    inputs, wanted = np.c_[background.reshape(-1, 3), np.ones(grey.size)], grey.ravel()
    suited = np.ones(grey.size, bool)
    for _ in range(2):
        fitted = inputs @ np.linalg.lstsq(inputs[suited], wanted[suited], rcond=1e-3)[0]
        errors = np.abs(fitted - wanted)
        suited = errors <= np.quantile(errors, TUNING.fitted_share)
    if fitted.std() < TUNING.least_contrast_share * _grey(background).std() and grey.mean() > TUNING.dark_levels:
        return None
    return np.asarray(fitted.clip(0).reshape(grey.shape), np.float32)


def _relit(grey: Floats, expected: Floats, patch: Mask, tolerance_levels: Floats) -> Floats | None:
    """The expected picture under the light that the patch has. None if no light would make it look so."""
    gain = _log_gain(grey, expected)
    errors = np.abs(grey - _scaled(expected, _smooth(gain)))
    unexplained, difference = (np.quantile(own[patch], 0.9) for own in (errors, np.abs(grey - expected)))
    is_soft = unexplained < max(TUNING.soft_share * difference, 1)
    if is_soft or _pattern_correlation(grey, expected, patch, _smooth) > TUNING.pattern_correlation:
        return _scaled(expected, _smooth_within(errors <= tolerance_levels, gain))
    # Light with a hard edge. The cells on that edge are only partly lit, and tell nothing.
    inside = cv2.erode(patch.astype(np.uint8), _NEIGHBOURS).astype(bool)
    if inside.sum() < TUNING.least_patch_cells:
        return None
    if _pattern_correlation(grey, expected, inside, partial(_smooth_within, inside)) > TUNING.pattern_correlation:
        return np.where(inside, _scaled(expected, _smooth_within(inside, gain)), grey)
    return None


def _pattern_correlation(grey: Floats, expected: Floats, cells: Mask, local_mean: Callable[[Floats], Floats]) -> float:
    """Zero where the background has no pattern to speak of."""
    now, usual = ((own - local_mean(own))[cells] for own in (_log_gain(grey, 0), _log_gain(expected, 0)))
    return float(unit_rows(now) @ unit_rows(usual)) if usual.std() > TUNING.least_pattern_contrast else 0


def _log_gain(picture: Floats, reference: Floats | float) -> Floats:
    gain: Floats = np.log((picture.clip(0) + TUNING.offset_levels) / (np.maximum(reference, 0) + TUNING.offset_levels))
    return gain


def _scaled(picture: Floats, log_gain: Floats) -> Floats:
    scaled: Floats = (picture + TUNING.offset_levels) * np.exp(log_gain) - TUNING.offset_levels
    return scaled


def _smooth(values: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(values.astype(np.float32), (0, 0), TUNING.smoothing_cells))


def _smooth_within(cells: Mask, values: Floats) -> Floats:
    """Other cells count only where none of these is near."""
    weights = np.where(cells, 1, 1e-3)
    return _smooth(values * weights) / _smooth(weights)


def _grey(rgb: Floats) -> Floats:
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(rgb, np.float32), cv2.COLOR_RGB2GRAY))
