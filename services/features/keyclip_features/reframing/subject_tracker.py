"""Follows the subject through a clip's samples, and gives each shot its crop."""

from dataclasses import dataclass, field
from itertools import islice, pairwise

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keyclip.arrays import Floats
from keyclip.schemas.features import GRID
from keyclip.schemas.subjects import Box
from keyclip_features.faces import find_faces
from keyclip_features.objects import Detector
from keyclip_features.reframing.crop_path import crop_centres
from keyclip_features.reframing.focus import Crop, Focus, find_focus
from keyclip_features.reframing.pixel_cues import distinct_thing, moving_thing
from keyclip_features.sample_pairs import MeasuredSample
from keyclip_features.slides.ink import Look, look_of


@dataclass(frozen=True)
class TrackingTuning:
    """When the detector runs, which is most of the cost, and what is made of its answers.

    Attributes:
        busy_every_s: How often, while the subject moves.
        swing_speed: While the camera swings this fast past someone, it runs on every sample.
        swing_levels: Or while the picture changes this much, as the fastest swings cannot be measured.
        calm_every_s: While it does not, or there is none.
        calm_share: It is calm if it has moved by less than this share of the crop since the last run.
        unchanged_levels: A picture that differs by less from that of the last run needs no new one.
        cut_levels: One that differs by more from the sample before may be of a new shot.
        cut_ratio: If that is also this many times the change before.
        bridged_s: The subject is taken to move evenly between two sightings this near.
        least_seen_share: Of a shot's runs. With fewer sightings, the crop follows what moves.
        least_moving_share: Of its samples. With fewer in which something moves, it takes what stands out.
        deciding_share: Of its runs. So many make it a shot of print, of people too far apart, of a crowd, or of a thing
            that stands out.
    """

    busy_every_s: float = 0.75
    swing_speed: float = 0.04
    swing_levels: float = 25
    calm_every_s: float = 2.95
    calm_share: float = 0.12
    unchanged_levels: float = 12
    cut_levels: float = 12
    cut_ratio: float = 2
    bridged_s: float = 3.3
    least_seen_share: float = 0.2
    least_moving_share: float = 0.2
    deciding_share: float = 0.5


TUNING = TrackingTuning()
_SPEAKER_FACE_SHARE = 0.03


@dataclass(frozen=True)
class _Inspection:
    """A run of the detector."""

    focus: Focus | None
    distinct: Box | None
    shows_print: bool


@dataclass
class SubjectTracker:
    detector: Detector
    crop: Crop
    times_s: list[float] = field(default_factory=list)
    _moving: list[float] = field(default_factory=list)
    """For each sample, the centre of what has moved since the one before."""
    _inspections: dict[int, _Inspection] = field(default_factory=dict)
    """By sample."""
    _before: MeasuredSample | None = None
    _inspected: MeasuredSample | None = None
    _is_busy: bool = True

    def add(self, sample: MeasuredSample, *, is_last: bool) -> None:
        moving = moving_thing(self._before.grey, sample.grey) if self._before else None
        self._moving.append(self.crop.centre_of(moving) if moving else np.nan)
        if is_last or self._is_due(sample):
            self._inspections[len(self.times_s)] = self._inspect(sample, moving)
        self.times_s.append(sample.time_s)
        self._before = sample

    def centres(self, shot: range) -> Floats | None:
        """For each sample of a shot. None if the whole picture is to be shown."""
        inspections = {index - shot.start: self._inspections[index] for index in shot if index in self._inspections}
        seen = {index: own.focus for index, own in inspections.items() if own.focus}
        is_of_beings = len(seen) >= max(TUNING.least_seen_share * len(inspections), 1)
        if sum(own.shows_print for own in inspections.values()) > TUNING.deciding_share * len(inspections):
            return None
        if is_of_beings and sum(focus.is_too_wide for focus in seen.values()) >= TUNING.deciding_share * len(seen):
            return None
        if is_of_beings and sum(focus.is_of_crowd for focus in seen.values()) >= TUNING.deciding_share * len(seen):
            return crop_centres(
                np.full(len(shot), np.median([focus.centre for focus in seen.values()])), self.crop.share
            )
        moving = self._moving_centres(shot)
        if is_of_beings:
            return crop_centres(self._between_sightings(seen, moving, np.array(self.times_s)[shot]), self.crop.share)
        if np.isfinite(moving).mean() < TUNING.least_moving_share:
            moving[:] = np.nan
        distinct = {index: own.distinct for index, own in inspections.items() if own.distinct}
        if len(distinct) >= TUNING.deciding_share * len(inspections):
            for index, box in distinct.items():
                moving[index] = self.crop.centre_of(box) if np.isnan(moving[index]) else moving[index]
        return crop_centres(moving, self.crop.share)

    def _moving_centres(self, shot: range) -> Floats:
        """A move shows between two samples. One that has none like it close by is a flicker."""
        moved = np.array([np.nan, *self._moving[shot.start + 1 : shot.stop], np.nan])
        around = sliding_window_view(np.pad(moved, 2, constant_values=np.nan), 5)
        moved[(np.abs(around - moved[:, None]) < self.crop.share).sum(axis=1) < 3] = np.nan
        since, until = moved[:-1], moved[1:]
        return np.asarray(np.where(np.isnan(since + until), np.fmax(since, until), (since + until) / 2))

    def _between_sightings(self, seen: dict[int, Focus], moving: Floats, times_s: Floats) -> Floats:
        """Who comes in or leaves is missed by the detector at first, and is followed by their motion."""
        subject = moving.copy()
        for index, focus in seen.items():
            subject[index] = focus.centre
        for first, last in pairwise(seen):
            if times_s[last] - times_s[first] <= TUNING.bridged_s:
                subject[first:last] = np.interp(times_s[first:last], times_s[[first, last]], subject[[first, last]])
        return subject

    def _is_due(self, sample: MeasuredSample) -> bool:
        if not (self._before and self._inspected):
            return True
        change_levels = sample.motion.change_levels
        if change_levels > max(TUNING.cut_levels, TUNING.cut_ratio * self._before.motion.change_levels):
            return True
        has_seen = any(own.focus for own in islice(reversed(self._inspections.values()), 3))
        speed = abs(sample.motion.pan if self.crop.is_sideways else sample.motion.tilt)
        if has_seen and (speed > TUNING.swing_speed or change_levels > TUNING.swing_levels):
            return True
        moving = np.array(self._moving[next(reversed(self._inspections)) :])
        is_busy = self._is_busy or np.ptp(moving[np.isfinite(moving)].tolist() or [0]) > self.crop.share / 2
        return sample.time_s - self._inspected.time_s >= (TUNING.busy_every_s if is_busy else TUNING.calm_every_s)

    def _inspect(self, sample: MeasuredSample, moving: Box | None) -> _Inspection:
        last = next(reversed(self._inspections.values()), None)
        if last and self._inspected and not _differs(self._inspected, sample):
            return last
        self._inspected, before = sample, last.focus if last else None
        if look_of(sample.grey, np.zeros(GRID, bool)) == Look.PRINT and not self._shows_someone(sample):
            return _Inspection(None, None, shows_print=True)
        focus = find_focus(sample.rgb, self.detector, self.crop, moving, before)
        is_calm = focus and before and abs(focus.centre - before.centre) < TUNING.calm_share * self.crop.share
        self._is_busy = bool(focus) and not is_calm
        return _Inspection(focus, None if focus else distinct_thing(sample.rgb), shows_print=False)

    def _shows_someone(self, sample: MeasuredSample) -> bool:
        """A speaker who fills much of the picture is its subject, whatever their name tag says."""
        return any(face.area > _SPEAKER_FACE_SHARE for face in find_faces(sample.rgb))


def _differs(first: MeasuredSample, second: MeasuredSample) -> bool:
    cells = cv2.resize(cv2.absdiff(first.grey, second.grey), GRID[::-1], interpolation=cv2.INTER_AREA)
    return bool(cells.max() >= TUNING.unchanged_levels)
