"""What a second is worth in a reel, beyond its score: people count for it, and the camera's shake against it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.features import Features
from keyclip_classifier.time_series import ramp, smooth


@dataclass(frozen=True)
class WatchabilityTuning:
    """The camera's moves are in shares of the picture's diagonal per 0.2 s.

    Attributes:
        halving_shake: This much shake halves a second's worth.
        whip_speeds: A pan costs nothing up to the first, and from the second on as much as that shake.
        least_steadiness: What the worst second keeps. Where all shake, the scores still count.
        context_s: The sigma by which both are smoothed.
        face_lift: The share that a face adds.
        action_lift: The share that people add, if they move.
        people_area: They add it in full if they fill this share of the picture.
        action_change_levels: The change of grey levels from which they start to count as moving, and do in full.
    """

    halving_shake: float = 0.006
    whip_speeds: tuple[float, float] = (0.03, 0.08)
    least_steadiness: float = 0.15
    context_s: float = 1
    face_lift: float = 0.25
    action_lift: float = 0.3
    people_area: float = 0.08
    action_change_levels: tuple[float, float] = (1, 4)


TUNING = WatchabilityTuning()


@dataclass(frozen=True)
class Watchability:
    """One value a second, from 0 to 1."""

    steadiness: Floats
    face: Floats
    action: Floats

    @classmethod
    def of(cls, features: Features) -> Self:
        unsteady = np.zeros(len(features.change))
        if len(features.camera_shake):
            unsteady = features.camera_shake / TUNING.halving_shake + ramp(features.camera_speed, *TUNING.whip_speeds)
        calm = 1 / (1 + smooth(unsteady, TUNING.context_s))
        people = ramp(features.column("person_area_ratio"), 0, TUNING.people_area)
        # The face detector also finds faces in walls and leaves, where the object detector finds nobody.
        face = (features.column("frontal_faces_num") > 0) & (features.column("person_num") > 0)
        return cls(
            steadiness=TUNING.least_steadiness + (1 - TUNING.least_steadiness) * calm,
            face=smooth(face.astype(float), TUNING.context_s),
            action=people * ramp(features.change, *TUNING.action_change_levels),
        )

    @property
    def factor(self) -> Floats:
        return np.asarray(self.steadiness * (1 + TUNING.face_lift * self.face + TUNING.action_lift * self.action))
