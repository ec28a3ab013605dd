"""The background of a stretch of thumbnails, and how a picture is compared with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from keyclip.arrays import Floats, Mask, Pixels
from keyclip.schemas.features import CLEAR_CELL, GRID, cell_counts
from keyclip_features.background.lighting import keeps_pattern, without_light
from keyclip_features.slides.cells import widened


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
        same_view_time_share: A camera is fixed too if more than this share of its pictures keep the same pattern.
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
        swing_tolerances: A swing within a second has to be this many times a difference to count as much.
        cloud_cells: The sigma of the smooth part of a change, which is light and counts as no noise.
        shortest_light_s: A light that lasts this long has a background of its own.
        never_fitting_share: A cell that stands out for this share of such a light does so because of it.
        largest_visitor_share: What fills more of the picture beside a step of the light is that light.
        least_speck_cells: Fewer cells together are rain, unless something stands out there a second earlier or later.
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
    same_view_time_share: float = 0.6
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
    swing_tolerances: float = 1.5
    cloud_cells: float = 3
    shortest_light_s: int = 3
    never_fitting_share: float = 0.9
    largest_visitor_share: float = 0.5
    least_speck_cells: float = 1.5


TUNING = BackgroundTuning()
# As a matrix over the cells, which blurs all of a window's pictures at once.
_CLOUD_BLUR = np.kron(
    *(cv2.GaussianBlur(np.eye(side, dtype=np.float32), (1, 0), 0, sigmaY=TUNING.cloud_cells).T for side in GRID)
)


class Background(NamedTuple):
    fixed_camera: Mask
    foreground_cells: Pixels
    """For each second and each of the thumbnail's cells, how clearly it stands out, up to `CLEAR_CELL`."""
    difference_cells: Pixels
    """Likewise, how clearly it differs from a second before."""
    passing_cells: Pixels
    """Likewise, how clearly something crosses it within the second, which one picture may miss."""

    @property
    def foreground(self) -> Floats:
        return cell_counts(self.foreground_cells)


class BackgroundModel(NamedTuple):
    picture: Floats
    tolerance_levels: Floats
    """Per cell, so that leaves, water and noise need more change than a wall does."""
    fixed: bool


def steady_share(before: Pixels, after: Pixels) -> float:
    """Of two thumbnails' cells, those that only the exposure has changed."""
    first, second = by_channel(np.array([before, after]))
    return float(np.mean(np.abs(exposed_like(second[None], first) - first).max(axis=1) < TUNING.steady_levels))


def widened_row(cells: Mask) -> Mask:
    return widened(cells.reshape(GRID)).ravel()


def standing_out(pictures: Floats, windows: Sequence[BackgroundModel]) -> Pixels:
    """The cells of each picture that differ from every one of these backgrounds, other than by their light."""
    by_window = np.array([excess_over(pictures, window) for window in windows])
    excess = by_window.min(axis=0)
    for row in np.flatnonzero((excess > TUNING.foreground_tolerances).any(axis=1)):
        nearest = int(by_window[:, row].mean(axis=1).argmin())
        background = np.broadcast_to(windows[nearest].picture, pictures.shape)[row]
        tolerance_levels, own = windows[nearest].tolerance_levels.reshape(GRID), by_window[nearest, row].reshape(GRID)
        exposed = exposed_like(pictures[[row]], background)[0]
        left = without_light(_as_picture(exposed), _as_picture(background), tolerance_levels, own)
        excess[row] = np.minimum(excess[row], left.ravel())
    return as_cells(excess)


def excess_over(pictures: Floats, window: BackgroundModel) -> Floats:
    """Each cell's difference from the background, in units of its tolerance."""
    difference = np.abs(exposed_like(pictures, window.picture) - window.picture).max(axis=1)
    excess: Floats = difference / window.tolerance_levels
    return excess


def as_cells(excess: Floats) -> Pixels:
    return np.asarray(np.round(np.clip(excess - TUNING.foreground_tolerances, 0, 1) * CLEAR_CELL), np.uint8)


def _as_picture(channels: Floats) -> Floats:
    return channels.T.reshape(*GRID, 3)


def by_channel(thumbnails: Pixels) -> Floats:
    """Seconds x channels x cells."""
    return np.ascontiguousarray(thumbnails.reshape(len(thumbnails), -1, 3).transpose(0, 2, 1), np.float32)


def fit_model(thumbnails: Pixels, is_sampled: Mask) -> BackgroundModel:
    pictures = by_channel(thumbnails)
    picture = quantile(pictures, 0.5, axis=0)
    exposed = exposed_like(pictures, picture)
    # Each step stands for all the seconds that it spans, or the busy ones, which are all sampled, would count double.
    ends = np.flatnonzero(is_sampled[1:])
    changes, rows = np.diff(exposed, axis=0), np.repeat(ends, np.diff(ends, prepend=-1))
    steps = np.abs(changes).max(axis=1)[rows]
    blurred = (changes.reshape(-1, changes.shape[-1]) @ _CLOUD_BLUR).reshape(changes.shape)
    noise_levels = np.minimum(steps, np.abs(changes - blurred).max(axis=1)[rows])
    steady = quantile(steps, 0.5, axis=0) < TUNING.steady_levels
    # Black bars are steady under any camera.
    lit = quantile(pictures.max(axis=1), TUNING.lit_quantile, axis=0) > TUNING.black_levels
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
    # Passing clouds keep every cell changing.
    views = (keeps_pattern(_as_picture(own), _as_picture(picture)) for own in pictures[:: TUNING.step_s])
    fixed = fixed or np.mean(list(views)) > TUNING.same_view_time_share
    tolerance_levels = np.maximum(
        TUNING.noise_multiple * quantile(noise_levels, TUNING.noise_quantile, axis=0), TUNING.least_tolerance_levels
    )
    return BackgroundModel(picture, tolerance_levels, bool(fixed))


def exposed_like(pictures: Floats, reference: Floats) -> Floats:
    """Undo automatic exposure and white balance, which scale every cell alike."""
    offset = TUNING.exposure_offset_levels
    gain = quantile((reference + offset) / (pictures + offset), 0.5, axis=2)[..., None]
    exposed: Floats = (pictures + offset) * np.clip(gain, *TUNING.exposure_gain_range) - offset
    return exposed


def quantile(values: Floats, share: float, axis: int) -> Floats:
    # NumPy sorts with vector instructions, several times faster than it finds a quantile.
    return np.asarray(np.sort(values, axis=axis).take(int(share * (values.shape[axis] - 1)), axis=axis))
