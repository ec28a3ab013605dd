"""Corrects a model's scores where its training videos say little: fixed cameras, sound and bad pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from keyclip.arrays import Floats
from keyclip_classifier.scoring.heuristics import Heuristics
from keyclip_classifier.time_series import smooth


@dataclass(frozen=True)
class AdjustmentWeights:
    """A lift moves a score that share of the way to 1. All before `burst_lift` apply under a fixed camera only.

    Attributes:
        active_lift: For anything that stands out from the background.
        size_lift: More, as it gets larger.
        moving_lift: More, if it moves.
        occupied_lift: For a person or an animal that stays in view.
        full_lift_empty_share: Those four apply in full once this share of the footage is empty. Where something
            always happens, the model ranks it alone.
        sound_lift: For speech or music.
        empty_factor: What an empty scene keeps of its score.
        camera_change_s: The sigma over which scores blend between a fixed camera and a moving one.
        burst_lift: For a bang or a cheer.
        burst_width_s: A burst is widened to this, because the median filter would erase one loud second.
        bad_picture_factor: What a picture of no quality keeps of its score.
        smoothing_s: The sigma by which the result is smoothed.
    """

    active_lift: float = 0.3
    size_lift: float = 0.2
    moving_lift: float = 0.2
    occupied_lift: float = 0.25
    full_lift_empty_share: float = 0.1
    sound_lift: float = 0.45
    empty_factor: float = 0.2
    camera_change_s: float = 2
    burst_lift: float = 0.8
    burst_width_s: int = 3
    bad_picture_factor: float = 0.05
    smoothing_s: float = 0.5


WEIGHTS = AdjustmentWeights()


def activity_weight(videos: Sequence[Heuristics]) -> float:
    """From 0 to 1: how far activity earns a lift in these videos, which it does only beside an empty scene."""
    empty_s = sum(int(heuristics.empty.sum()) for heuristics in videos)
    fixed_camera_s = sum(int(heuristics.fixed_camera.sum()) for heuristics in videos)
    return min(empty_s / max(fixed_camera_s, 1) / WEIGHTS.full_lift_empty_share, 1)


def adjust_scores(scores: Floats, heuristics: Heuristics, weight_of_activity: float | None = None) -> Floats:
    """The weight of activity is by default that of this video alone."""
    weight = activity_weight([heuristics]) if weight_of_activity is None else weight_of_activity
    fixed = smooth(heuristics.fixed_camera.astype(float), WEIGHTS.camera_change_s)
    adjusted = fixed * _under_fixed_camera(scores, heuristics, weight) + (1 - fixed) * scores
    adjusted += (1 - adjusted) * WEIGHTS.burst_lift * maximum_filter1d(heuristics.burst, WEIGHTS.burst_width_s)
    return smooth(adjusted * _factor(WEIGHTS.bad_picture_factor, heuristics.quality), WEIGHTS.smoothing_s)


def _under_fixed_camera(scores: Floats, heuristics: Heuristics, weight_of_activity: float) -> Floats:
    if_active = WEIGHTS.active_lift + WEIGHTS.size_lift * heuristics.activity + WEIGHTS.moving_lift * heuristics.moving
    lift = weight_of_activity * np.maximum(heuristics.active * if_active, WEIGHTS.occupied_lift * heuristics.occupied)
    lift += (1 - lift) * WEIGHTS.sound_lift * heuristics.sound
    present = np.maximum(heuristics.active | heuristics.occupied, np.maximum(heuristics.sound, heuristics.burst))
    lifted: Floats = scores + (1 - scores) * lift
    return lifted * _factor(WEIGHTS.empty_factor, present)


def _factor(least: float, evidence: Floats) -> Floats:
    """From `least` with no evidence to 1 with full evidence."""
    return least + (1 - least) * evidence
