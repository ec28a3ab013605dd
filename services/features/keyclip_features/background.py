"""Tells where the camera is fixed, and what then stands out from its background. Works on one thumbnail a second."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, Mask, Pixels

# A median over this long is still the background when an event of 20 s lies in it.
_WINDOW_S = 45
_STEP_S = 5
_SHORTEST_FIXED_S = 4

_STEADY_LEVELS = 5
_STEADY_SHARE = 0.6
_BLACK_LEVELS = 4
_LEAST_LEVELS = 7
_NOISE_MULTIPLE = 4
_STANDS_OUT_FROM_TOLERANCES = 1.5

_RESTING_WINDOW_S = 300
_RESTING_STEP_S = 60
# Root mean square differences between pictures, in tolerances.
_SAME_PICTURE, _OTHER_PICTURE = 0.5, 1.2


class Background(NamedTuple):
    fixed_camera: Mask
    foreground: Floats
    """How many thumbnail cells stand out. A cell counts up to 1, by how clearly it does."""
    stirring: Floats
    """Likewise, how many differ from a second before."""


class _Window(NamedTuple):
    picture: Floats
    tolerance_levels: Floats
    """Per cell, so that leaves, water and noise need more change than a wall does."""
    fixed: bool


def find_background(thumbnails: Pixels) -> Background:
    seconds = len(thumbnails)
    result = Background(np.zeros(seconds, bool), np.zeros(seconds), np.zeros(seconds))
    if seconds < _SHORTEST_FIXED_S:
        return result

    @lru_cache(maxsize=4 * _WINDOW_S // _STEP_S)
    def window_at(start_s: int) -> _Window:
        return _window(thumbnails[start_s : start_s + _WINDOW_S])

    for start_s in range(0, seconds, _STEP_S):
        step = slice(start_s, start_s + _STEP_S)
        before, around, after = (
            window_at(max(min(start_s + offset_s, seconds - _WINDOW_S), 0))
            for offset_s in (_STEP_S - _WINDOW_S, (_STEP_S - _WINDOW_S) // 2, 0)
        )
        if not around.fixed:
            continue
        # What matches the past or the future has come to stay: a parked car, the next slide, a clock's minute.
        pictures = _by_channel(thumbnails[step])
        excess = np.min([_excess(pictures, window) for window in (before, around, after)], axis=0)
        result.fixed_camera[step] = True
        result.foreground[step] = _standing_out(excess)
        earlier = _by_channel(thumbnails[np.maximum(np.arange(len(pictures)) + start_s - 1, 0)])
        result.stirring[step] = _standing_out(_excess(pictures, around._replace(picture=earlier)))
    for start_s in range(0, seconds, _RESTING_STEP_S):
        if result.fixed_camera[start_s : start_s + _RESTING_STEP_S].any():
            _correct_by_resting_picture(thumbnails, start_s, result)
    return result


def _correct_by_resting_picture(thumbnails: Pixels, start_s: int, result: Background) -> None:
    """Where visitors stay longer than the scene stays empty, a median shows a visitor, and the empty scene stands out.

    The empty scene is still the picture to which the camera returns most often.
    """
    first_s = max(min(start_s + (_RESTING_STEP_S - _RESTING_WINDOW_S) // 2, len(thumbnails) - _RESTING_WINDOW_S), 0)
    nearby = thumbnails[first_s : first_s + _RESTING_WINDOW_S]
    window = _window(nearby)
    pictures = _exposed_like(_by_channel(nearby), window.picture)
    distances = _distances((pictures - window.picture) / window.tolerance_levels)
    same, other = distances < _SAME_PICTURE, distances > _OTHER_PICTURE
    visits = np.array([_count_visits(*rows) for rows in zip(same, other, strict=True)])
    rest = int(np.argmax(visits**2 * np.sqrt(same.sum(axis=1))))
    if visits[rest] < 2:
        return
    resting = window._replace(picture=_quantile(pictures[same[rest]], 0.5, axis=0))
    first_visit, last_visit = np.flatnonzero(same[rest])[[0, -1]]
    seconds = np.arange(start_s, min(start_s + _RESTING_STEP_S, len(thumbnails)))
    rows = seconds - first_s
    local, against_rest = result.foreground[seconds], _standing_out(_excess(pictures[rows], resting))
    is_visitor = other[rest, rows] & (first_visit < rows) & (rows < last_visit) & result.fixed_camera[seconds]
    is_ghost = ~other[rest, rows] & (against_rest < local / 4)
    result.foreground[seconds] = np.where(is_ghost, 0, np.where(is_visitor, np.maximum(local, against_rest), local))


def _distances(pictures: Floats) -> Floats:
    flat = pictures.reshape(len(pictures), -1)
    products = flat @ flat.T / flat.shape[1]
    distances: Floats = np.sqrt(np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0))
    return distances


def _count_visits(present: Mask, absent: Mask) -> int:
    """Seconds that are neither end no visit, so that a fidgeting person does not count many times."""
    return int(np.count_nonzero(np.diff(present[present | absent].astype(int), prepend=0) == 1))


def _standing_out(excess: Floats) -> Floats:
    cells: Floats = np.clip(excess - _STANDS_OUT_FROM_TOLERANCES, 0, 1).sum(axis=1)
    return cells


def _by_channel(thumbnails: Pixels) -> Floats:
    """Seconds x channels x cells."""
    return np.ascontiguousarray(thumbnails.reshape(len(thumbnails), -1, 3).transpose(0, 2, 1), np.float32)


def _window(thumbnails: Pixels) -> _Window:
    pictures = _by_channel(thumbnails)
    picture = _quantile(pictures, 0.5, axis=0)
    exposed = _exposed_like(pictures, picture)
    steps = np.abs(np.diff(exposed, axis=0)).max(axis=1)
    steady = _quantile(steps, 0.5, axis=0) < _STEADY_LEVELS
    # Black bars are steady under any camera.
    lit = _quantile(pictures.max(axis=1), 0.9, axis=0) > _BLACK_LEVELS
    in_place = (np.abs(exposed - picture).max(axis=1) < 3 * _STEADY_LEVELS)[:, lit]
    # Lights that come on, or a new slide, move the whole picture, but only once in a while.
    calm = (steps < _STEADY_LEVELS)[:, lit]
    fixed = not lit.any() or (
        steady[lit].mean() > _STEADY_SHARE
        and (np.mean(in_place.mean(axis=1) > 0.5) > 0.7 or np.mean(calm.mean(axis=1) > 0.8) > 0.85)
    )
    tolerance_levels = np.maximum(_NOISE_MULTIPLE * _quantile(steps, 0.6, axis=0), _LEAST_LEVELS)
    return _Window(picture, tolerance_levels, bool(fixed))


def _excess(pictures: Floats, window: _Window) -> Floats:
    """Each cell's difference from the background, in units of its tolerance."""
    difference = np.abs(_exposed_like(pictures, window.picture) - window.picture).max(axis=1)
    excess: Floats = difference / window.tolerance_levels
    return excess


def _exposed_like(pictures: Floats, reference: Floats) -> Floats:
    """Undo automatic exposure and white balance, which scale every cell alike."""
    gain = _quantile((reference + 8) / (pictures + 8), 0.5, axis=2)[..., None]
    exposed: Floats = (pictures + 8) * np.clip(gain, 0.5, 2) - 8
    return exposed


def _quantile(values: Floats, share: float, axis: int) -> Floats:
    # NumPy sorts with vector instructions, several times faster than it finds a quantile.
    return np.asarray(np.sort(values, axis=axis).take(int(share * (values.shape[axis] - 1)), axis=axis))
