"""What holds for any video, whatever a model has learnt: activity, sound and picture quality."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening, maximum_filter1d, percentile_filter

from keyclip.arrays import Floats, Mask
from keyclip.features import Features
from keyclip_classifier.inputs import smooth

_BLANK_CONTRAST_LEVELS = 12
_FAINT_EVENT_CELLS, _CLEAR_EVENT_CELLS = 0.95, 4
_STEP_CHANGE_CELLS = 6
_SMALL_THING_CELLS = 30
_AUDIBLE_DBFS = -55


def ramp(values: Floats, low: float, high: float) -> Floats:
    return np.clip((values - low) / (high - low), 0, 1)


@dataclass(frozen=True)
class Signals:
    """One value a second. Those that are not masks run from 0 to 1."""

    fixed_camera: Mask
    active: Mask
    """Something stands out from a fixed camera's background."""
    activity: Floats
    stirring: Mask
    """Something moves, now or within two seconds."""
    occupied: Mask
    """A person or an animal is in view for a while, and stirs."""
    sounding: Floats
    """Speech, music or other sound that is no steady hum."""
    burst: Floats
    """A bang or a cheer: much louder than the half minute around it."""
    quality: Floats
    blank: Mask

    @classmethod
    def of(cls, features: Features) -> Self:
        # A gust in the leaves shows faintly for one second. Anything real is larger, or lasts.
        lasting = binary_opening(features.foreground >= _FAINT_EVENT_CELLS, np.ones(2))
        stands_out = lasting | (features.foreground >= _CLEAR_EVENT_CELLS)
        # A change that stays, such as a new slide or a parked car gone, is an event of one second.
        active = stands_out | ((features.stirring >= _STEP_CHANGE_CELLS) & ~binary_dilation(stands_out))
        # Contrast misses a small thing on a plain ground. A picture that changed all over has gone blank instead.
        small_thing = stands_out & (features.foreground < _SMALL_THING_CELLS)
        alive = (features.column("person_num") + features.column("animal_num") > 0) & (features.change > 0.15)
        sounding, burst = _sound(features)
        return cls(
            fixed_camera=features.fixed_camera,
            active=active,
            activity=np.log1p(features.foreground).clip(max=5) / 5,
            stirring=maximum_filter1d(features.stirring, 5) >= _FAINT_EVENT_CELLS,
            occupied=binary_opening(alive, np.ones(11)),
            sounding=sounding,
            burst=burst,
            quality=_quality(features, small_thing),
            blank=(features.contrast < _BLANK_CONTRAST_LEVELS) & ~small_thing,
        )

    @property
    def empty(self) -> Mask:
        """Seconds in which nothing happens before a fixed camera."""
        return self._lifeless & ~self.active

    @property
    def frozen(self) -> Mask:
        """The empty seconds, and those in which what stands out just stays where it is."""
        return self._lifeless & ~(self.active & self.stirring)

    @property
    def _lifeless(self) -> Mask:
        return self.fixed_camera & ~self.occupied & (self.sounding < 0.5) & (self.burst < 0.5)

    @property
    def has_lulls(self) -> float:
        """Activity earns a lift only beside an empty scene. Where there is always some, the model ranks it alone."""
        return float(min(10 * self.empty.sum() / max(self.fixed_camera.sum(), 1), 1))

    def adjust(self, scores: Floats) -> Floats:
        """A model's scores, corrected where its training videos say little: fixed cameras, sound and bad pictures."""
        lift = self.has_lulls * np.maximum(
            self.active * (0.3 + 0.2 * self.activity + 0.2 * self.stirring), 0.25 * self.occupied
        )
        lift += (1 - lift) * 0.45 * self.sounding
        present = np.maximum(self.active | self.occupied, np.maximum(self.sounding, self.burst))
        under_fixed_camera = (scores + (1 - scores) * lift) * (0.2 + 0.8 * present)
        fixed = smooth(self.fixed_camera.astype(float), 2)
        adjusted = fixed * under_fixed_camera + (1 - fixed) * scores
        # Widened, because the median filter would erase one loud second.
        adjusted += (1 - adjusted) * 0.8 * maximum_filter1d(self.burst, 3)
        return smooth(adjusted * (0.05 + 0.95 * self.quality), 0.5)


def _sound(features: Features) -> tuple[Floats, Floats]:
    energy = features.column("energy_mean")
    peak = features.video.sound.peak / 32_768 if features.video.sound else 0
    # The features are scaled to the file's peak, which would make the hiss of a silent file loud.
    level_dbfs = 10 * np.log10(energy * peak**2 + 1e-9)
    audible = ramp(level_dbfs, _AUDIBLE_DBFS - 5, _AUDIBLE_DBFS + 5)
    varying = ramp(features.column("energy_std") / (energy + 1e-12), 0.35, 0.6)
    above_floor = ramp(level_dbfs - np.percentile(level_dbfs, 10), 6, 14)
    near_top = ramp(level_dbfs - np.percentile(level_dbfs, 90), -30, -18)
    # A brief sound in a quiet video is all its loud seconds, so the usual level is not allowed below the audible.
    usual_dbfs = np.maximum(percentile_filter(level_dbfs, 70, size=31, mode="reflect"), _AUDIBLE_DBFS + 10)
    loudest = ramp(level_dbfs - np.percentile(level_dbfs, 90), -3, 3)
    return audible * near_top * np.maximum(varying, above_floor), ramp(level_dbfs - usual_dbfs, 6, 13) * loudest


def _quality(features: Features, small_thing: Mask) -> Floats:
    """Low for black and covered-lens pictures, and for those far more blurred than the video's good ones."""
    visible = np.where(small_thing, 1, ramp(features.contrast, _BLANK_CONTRAST_LEVELS, 40))
    relative_sharpness = features.sharpness / (np.percentile(features.sharpness, 75) + 1e-6)
    sharp = np.maximum(ramp(relative_sharpness, 0.15, 0.45), ramp(features.sharpness, 0.12, 0.25))
    quality: Floats = visible * sharp * ~features.damaged
    return quality
