"""What fixed rules tell of each second, whatever a model has learnt: activity, sound and picture quality."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening, maximum_filter1d, median_filter, percentile_filter

from keyclip.arrays import Floats, Mask
from keyclip.media.video_info import INT16_FULL_SCALE
from keyclip.schemas.features import Features
from keyclip_classifier.time_series import ramp

_MORE_LIKELY_THAN_NOT = 0.5


@dataclass(frozen=True)
class ActivityThresholds:
    """When something happens before a fixed camera. A picture has 32 x 18 cells.

    Attributes:
        faint_cells: This many stand out from the background, or differ from a second before, in the faintest event.
        faint_lasts_s: A faint event must last this long. A gust in the leaves shows for one second.
        clear_cells: This many make an event, however brief.
        step_change_cells: A change that stays, such as a new slide or a parked car gone, is an event of one second.
        restless_multiple: It has to exceed this many times the usual difference of the seconds around it.
        small_thing_cells: Fewer are a small thing, which contrast misses on a plain ground. More are a blackout.
        full_activity_log_cells: The logarithm of the number of cells at which `activity` reaches 1.
        moving_window_s: A second counts as moving if any in this window around it has a frame difference.
        alive_change_levels: The change of grey levels that tells a person or an animal from a picture of one.
        occupied_lasts_s: How long they must stay in view.
    """

    faint_cells: float = 0.95
    faint_lasts_s: int = 2
    clear_cells: int = 4
    step_change_cells: int = 6
    restless_multiple: float = 2
    small_thing_cells: int = 30
    full_activity_log_cells: int = 5
    moving_window_s: int = 5
    alive_change_levels: float = 0.15
    occupied_lasts_s: int = 11


@dataclass(frozen=True)
class SoundThresholds:
    """When a second has sound, or a burst of it. Each pair is where a ramp from 0 to 1 starts and ends.

    Attributes:
        audible_dbfs: The level.
        varying: The deviation of energy over its mean. A hum has little.
        floor_percentile: The level of the video's quiet seconds.
        above_floor_db: Sound that is steady must lie this far above that.
        top_percentile: The level of the video's loud seconds.
        near_top_db: Sound must lie this near to that.
        usual_percentile: The usual level around a second.
        usual_window_s: How much is around it.
        least_usual_dbfs: A floor to the usual level, as a brief sound in a quiet video is all its loud seconds.
        burst_above_usual_db: A burst lies this far above the usual level.
        burst_near_top_db: It is also among the video's loud seconds.
    """

    audible_dbfs: tuple[float, float] = (-60, -50)
    varying: tuple[float, float] = (0.35, 0.6)
    floor_percentile: int = 10
    above_floor_db: tuple[float, float] = (6, 14)
    top_percentile: int = 90
    near_top_db: tuple[float, float] = (-30, -18)
    usual_percentile: int = 70
    usual_window_s: int = 31
    least_usual_dbfs: float = -45
    burst_above_usual_db: tuple[float, float] = (6, 13)
    burst_near_top_db: tuple[float, float] = (-3, 3)


@dataclass(frozen=True)
class QualityThresholds:
    """When a picture is good. Each pair is where a ramp from 0 to 1 starts and ends.

    Attributes:
        contrast_levels: Below the first, the picture is blank.
        good_percentile: The sharpness of the video's good pictures.
        relative_sharpness: A picture's, as a share of that.
        sharpness: What is sharp enough in any video.
    """

    contrast_levels: tuple[float, float] = (12, 40)
    good_percentile: int = 75
    relative_sharpness: tuple[float, float] = (0.15, 0.45)
    sharpness: tuple[float, float] = (0.12, 0.25)


ACTIVITY, SOUND, QUALITY = ActivityThresholds(), SoundThresholds(), QualityThresholds()


@dataclass(frozen=True)
class Heuristics:
    """One value a second. Those that are not masks run from 0 to 1."""

    fixed_camera: Mask
    active: Mask
    """Something stands out from a fixed camera's background."""
    activity: Floats
    moving: Mask
    """Frames differ, now or within two seconds."""
    occupied: Mask
    """A person or an animal is in view for a while, and moves."""
    sound: Floats
    """Speech, music or other sound that is no steady hum."""
    burst: Floats
    """A bang or a cheer: much louder than the half minute around it."""
    quality: Floats
    blank: Mask

    @classmethod
    def of(cls, features: Features) -> Self:
        foreground, frame_difference = features.foreground, features.frame_difference
        lasting = binary_opening(foreground >= ACTIVITY.faint_cells, np.ones(ACTIVITY.faint_lasts_s))
        stands_out = lasting | (foreground >= ACTIVITY.clear_cells)
        # Rain changes about as many cells in every second.
        restless_cells = median_filter(frame_difference, ACTIVITY.moving_window_s, mode="mirror")
        step_cells = frame_difference - ACTIVITY.restless_multiple * restless_cells
        step_change = (step_cells >= ACTIVITY.step_change_cells) & ~binary_dilation(stands_out)
        small_thing = stands_out & (foreground < ACTIVITY.small_thing_cells)
        beings = features.column("person_num") + features.column("animal_num")
        alive = (beings > 0) & (features.change > ACTIVITY.alive_change_levels)
        sound, burst = _sound_and_burst(features)
        return cls(
            fixed_camera=features.fixed_camera,
            active=stands_out | step_change,
            activity=ramp(np.log1p(foreground), 0, ACTIVITY.full_activity_log_cells),
            moving=maximum_filter1d(frame_difference, ACTIVITY.moving_window_s) >= ACTIVITY.faint_cells,
            occupied=binary_opening(alive, np.ones(ACTIVITY.occupied_lasts_s)),
            sound=sound,
            burst=burst,
            quality=_quality(features, small_thing),
            blank=(features.contrast < QUALITY.contrast_levels[0]) & ~small_thing,
        )

    @cached_property
    def has_sound(self) -> Mask:
        return self.sound >= _MORE_LIKELY_THAN_NOT

    @cached_property
    def has_burst(self) -> Mask:
        return self.burst >= _MORE_LIKELY_THAN_NOT

    @property
    def empty(self) -> Mask:
        """Seconds in which nothing happens before a fixed camera."""
        return self._lifeless & ~self.active

    @property
    def frozen(self) -> Mask:
        """The empty seconds, and those in which what stands out just stays where it is."""
        return self._lifeless & ~(self.active & self.moving)

    @property
    def _lifeless(self) -> Mask:
        return self.fixed_camera & ~self.occupied & ~self.has_sound & ~self.has_burst


def _sound_and_burst(features: Features) -> tuple[Floats, Floats]:
    energy = features.column("energy_mean")
    peak = features.video.audio.peak / INT16_FULL_SCALE if features.video.audio else 0
    # The features are scaled to the file's peak, which would make the hiss of a silent file loud.
    level_dbfs = 10 * np.log10(energy * peak**2 + 1e-9)
    floor_dbfs, top_dbfs = np.percentile(level_dbfs, [SOUND.floor_percentile, SOUND.top_percentile])
    audible = ramp(level_dbfs, *SOUND.audible_dbfs) * ramp(level_dbfs - top_dbfs, *SOUND.near_top_db)
    varying = ramp(features.column("energy_std") / (energy + 1e-12), *SOUND.varying)
    sound = audible * np.maximum(varying, ramp(level_dbfs - floor_dbfs, *SOUND.above_floor_db))

    usual_dbfs = percentile_filter(level_dbfs, SOUND.usual_percentile, size=SOUND.usual_window_s, mode="reflect")
    sudden = ramp(level_dbfs - np.maximum(usual_dbfs, SOUND.least_usual_dbfs), *SOUND.burst_above_usual_db)
    return sound, sudden * ramp(level_dbfs - top_dbfs, *SOUND.burst_near_top_db)


def _quality(features: Features, small_thing: Mask) -> Floats:
    """Low for black and covered-lens pictures, and for those far more blurred than the video's good ones."""
    visible = np.where(small_thing, 1, ramp(features.contrast, *QUALITY.contrast_levels))
    relative = features.sharpness / (np.percentile(features.sharpness, QUALITY.good_percentile) + 1e-6)
    sharp = np.maximum(ramp(relative, *QUALITY.relative_sharpness), ramp(features.sharpness, *QUALITY.sharpness))
    quality: Floats = visible * sharp * ~features.damaged
    return quality
