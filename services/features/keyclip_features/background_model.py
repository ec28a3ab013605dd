"""Tells where the camera is fixed, and what then stands out from its background. Works on one thumbnail a second."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, Mask, Pixels


@dataclass(frozen=True)
class BackgroundTuning:
    """The background is the median of nearby thumbnails. Levels run from 0 to 255, and a cell is a thumbnail's pixel.

    Attributes:
        window_s: Of the median. Over this long, it is still the background when an event of 20 s lies in it.
        step_s: How often it is taken anew.
        shortest_fixed_s: A shorter video has no fixed camera.
        steady_levels: A cell is steady if it usually changes by less than this in a second.
        steady_share: A fixed camera has more than this share of its lit cells steady. Its picture is also in place, or
            calm.
        black_levels: A cell is lit if it gets brighter than this.
        lit_quantile: The quantile of its brightness, over time, that tells so.
        in_place_levels: A cell is in place within this of the background.
        in_place_cell_share: A second is in place if more than this share of its cells are.
        in_place_time_share: The picture is in place if more than this share of its seconds are.
        calm_cell_share: A second is calm if more than this share of its cells change by less than `steady_levels`.
        calm_time_share: The picture is calm if more than this share of its seconds are.
        noise_quantile: The quantile of a cell's changes that is taken for its noise.
        noise_multiple: A cell's tolerance is this many times its noise.
        least_tolerance_levels: No cell's tolerance is less.
        foreground_tolerances: A cell begins to stand out at this many tolerances from the background.
        exposure_offset_levels: Added before a gain is taken, so that the noise of dark cells does not set it.
        exposure_gain_range: The most that automatic exposure is undone.
        resting_window_s: The stretch in which the empty scene is sought.
        resting_step_s: How often it is sought anew.
        same_picture_tolerances: Two pictures are the same below this root mean square difference.
        other_picture_tolerances: They differ above this one.
        least_visits: The empty scene is seen at least this many separate times.
        ghost_share: Foreground is a ghost if less than this share of it stands out from the empty scene.
    """

    window_s: int = 45
    step_s: int = 5
    shortest_fixed_s: int = 4
    steady_levels: float = 5
    steady_share: float = 0.6
    black_levels: float = 4
    lit_quantile: float = 0.9
    in_place_levels: float = 15
    in_place_cell_share: float = 0.5
    in_place_time_share: float = 0.7
    calm_cell_share: float = 0.8
    calm_time_share: float = 0.85
    noise_quantile: float = 0.6
    noise_multiple: float = 4
    least_tolerance_levels: float = 7
    foreground_tolerances: float = 1.5
    exposure_offset_levels: float = 8
    exposure_gain_range: tuple[float, float] = (0.5, 2)
    resting_window_s: int = 300
    resting_step_s: int = 60
    same_picture_tolerances: float = 0.5
    other_picture_tolerances: float = 1.2
    least_visits: int = 2
    ghost_share: float = 0.25


TUNING = BackgroundTuning()


class Background(NamedTuple):
    fixed_camera: Mask
    foreground: Floats
    """How many thumbnail cells stand out. A cell counts up to 1, by how clearly it does."""
    frame_difference: Floats
    """Likewise, how many differ from a second before."""


class _BackgroundModel(NamedTuple):
    picture: Floats
    tolerance_levels: Floats
    """Per cell, so that leaves, water and noise need more change than a wall does."""
    fixed: bool


def find_background(thumbnails: Pixels, is_sampled: Mask) -> Background:
    """A second that was not sampled repeats the thumbnail before, and so tells nothing of noise or steadiness."""
    seconds = len(thumbnails)
    result = Background(np.zeros(seconds, bool), np.zeros(seconds), np.zeros(seconds))
    if seconds < TUNING.shortest_fixed_s:
        return result

    @lru_cache(maxsize=4 * TUNING.window_s // TUNING.step_s)
    def window_at(start_s: int) -> _BackgroundModel:
        window = slice(start_s, start_s + TUNING.window_s)
        return _fit_model(thumbnails[window], is_sampled[window])

    for start_s in range(0, seconds, TUNING.step_s):
        step = slice(start_s, start_s + TUNING.step_s)
        before, around, after = (
            window_at(max(min(start_s + offset_s, seconds - TUNING.window_s), 0))
            for offset_s in (TUNING.step_s - TUNING.window_s, (TUNING.step_s - TUNING.window_s) // 2, 0)
        )
        if not around.fixed:
            continue
        # What matches the past or the future has come to stay: a parked car, the next slide, a clock's minute.
        pictures = _by_channel(thumbnails[step])
        excess = np.array([_excess(pictures, window) for window in (before, around, after)]).min(axis=0)
        result.fixed_camera[step] = True
        result.foreground[step] = _standing_out(excess)
        earlier = _by_channel(thumbnails[np.maximum(np.arange(len(pictures)) + start_s - 1, 0)])
        result.frame_difference[step] = _standing_out(_excess(pictures, around._replace(picture=earlier)))
    for start_s in range(0, seconds, TUNING.resting_step_s):
        if result.fixed_camera[start_s : start_s + TUNING.resting_step_s].any():
            _correct_by_resting_picture(thumbnails, is_sampled, start_s, result)
    # Or a gust that one sample caught would seem to last until the next.
    sampled_s, skipped_s = np.flatnonzero(is_sampled), np.flatnonzero(~is_sampled)
    following_s = sampled_s[np.minimum(np.searchsorted(sampled_s, skipped_s), len(sampled_s) - 1)]
    result.foreground[skipped_s] = np.minimum(result.foreground[skipped_s], result.foreground[following_s])
    return result


def steady_share(before: Pixels, after: Pixels) -> float:
    """Of two thumbnails' cells, those that only the exposure has changed."""
    first, second = _by_channel(np.array([before, after]))
    return float(np.mean(np.abs(_exposed_like(second[None], first) - first).max(axis=1) < TUNING.steady_levels))


def _correct_by_resting_picture(thumbnails: Pixels, is_sampled: Mask, start_s: int, result: Background) -> None:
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
    window = _fit_model(nearby, is_sampled[first_s : first_s + TUNING.resting_window_s])
    pictures = _exposed_like(_by_channel(nearby), window.picture)
    distances = _distances((pictures - window.picture) / window.tolerance_levels)
    same, other = distances < TUNING.same_picture_tolerances, distances > TUNING.other_picture_tolerances
    visits = np.array([_count_visits(*rows) for rows in zip(same, other, strict=True)])
    rest = int(np.argmax(visits**2 * np.sqrt(same.sum(axis=1))))
    if visits[rest] < TUNING.least_visits:
        return
    resting = window._replace(picture=_quantile(pictures[same[rest]], 0.5, axis=0))
    first_visit, last_visit = np.flatnonzero(same[rest])[[0, -1]]
    seconds = np.arange(start_s, min(start_s + TUNING.resting_step_s, len(thumbnails)))
    rows = seconds - first_s
    local, against_rest = result.foreground[seconds], _standing_out(_excess(pictures[rows], resting))
    is_visitor = other[rest, rows] & (first_visit < rows) & (rows < last_visit) & result.fixed_camera[seconds]
    is_ghost = ~other[rest, rows] & (against_rest < local * TUNING.ghost_share)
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
    cells: Floats = np.clip(excess - TUNING.foreground_tolerances, 0, 1).sum(axis=1)
    return cells


def _by_channel(thumbnails: Pixels) -> Floats:
    """Seconds x channels x cells."""
    return np.ascontiguousarray(thumbnails.reshape(len(thumbnails), -1, 3).transpose(0, 2, 1), np.float32)


def _fit_model(thumbnails: Pixels, is_sampled: Mask) -> _BackgroundModel:
    pictures = _by_channel(thumbnails)
    picture = _quantile(pictures, 0.5, axis=0)
    exposed = _exposed_like(pictures, picture)
    # Each step stands for all the seconds that it spans, or the busy ones, which are all sampled, would count double.
    ends = np.flatnonzero(is_sampled[1:])
    steps = np.abs(np.diff(exposed, axis=0)).max(axis=1)[np.repeat(ends, np.diff(ends, prepend=-1))]
    steady = _quantile(steps, 0.5, axis=0) < TUNING.steady_levels
    # Black bars are steady under any camera.
    lit = _quantile(pictures.max(axis=1), TUNING.lit_quantile, axis=0) > TUNING.black_levels
    in_place = (np.abs(exposed - picture).max(axis=1) < TUNING.in_place_levels)[:, lit]
    # Lights that come on, or a new slide, move the whole picture, but only once in a while.
    calm = (steps < TUNING.steady_levels)[:, lit]
    fixed = not lit.any() or (
        steady[lit].mean() > TUNING.steady_share
        and (
            np.mean(in_place.mean(axis=1) > TUNING.in_place_cell_share) > TUNING.in_place_time_share
            or np.mean(calm.mean(axis=1) > TUNING.calm_cell_share) > TUNING.calm_time_share
        )
    )
    tolerance_levels = np.maximum(
        TUNING.noise_multiple * _quantile(steps, TUNING.noise_quantile, axis=0), TUNING.least_tolerance_levels
    )
    return _BackgroundModel(picture, tolerance_levels, bool(fixed))


def _excess(pictures: Floats, window: _BackgroundModel) -> Floats:
    """Each cell's difference from the background, in units of its tolerance."""
    difference = np.abs(_exposed_like(pictures, window.picture) - window.picture).max(axis=1)
    excess: Floats = difference / window.tolerance_levels
    return excess


def _exposed_like(pictures: Floats, reference: Floats) -> Floats:
    """Undo automatic exposure and white balance, which scale every cell alike."""
    offset = TUNING.exposure_offset_levels
    gain = _quantile((reference + offset) / (pictures + offset), 0.5, axis=2)[..., None]
    exposed: Floats = (pictures + offset) * np.clip(gain, *TUNING.exposure_gain_range) - offset
    return exposed


def _quantile(values: Floats, share: float, axis: int) -> Floats:
    # NumPy sorts with vector instructions, several times faster than it finds a quantile.
    return np.asarray(np.sort(values, axis=axis).take(int(share * (values.shape[axis] - 1)), axis=axis))
