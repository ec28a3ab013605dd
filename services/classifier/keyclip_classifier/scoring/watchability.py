"""What a second is worth in a reel, beyond its score: people count for it, and shake and blur against it."""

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
        least_with_people: Or if people fill the picture, as in a selfie, whose viewers forgive more.
        sharpness_shares: Of the video's sharp pictures. A picture is blurred at the first, and fine from the second.
        sharp_percentile: Which those are.
        blur_loss: The share that a blurred one loses.
        context_s: The sigma by which both are smoothed.
        face_lift: The share that a face adds.
        action_lift: The share that people add, if they move.
        animal_lift: The share that an animal adds.
        people_area: They add it in full if they fill this share of the picture.
        action_change_levels: The change of grey levels from which they start to count as moving, and do in full.
    """

    halving_shake: float = 0.006
    whip_speeds: tuple[float, float] = (0.03, 0.08)
    least_steadiness: float = 0.15
    least_with_people: float = 0.45
    sharpness_shares: tuple[float, float] = (0.5, 0.85)
    sharp_percentile: float = 75
    blur_loss: float = 0.3
    context_s: float = 1
    face_lift: float = 0.4
    action_lift: float = 0.4
    animal_lift: float = 0.3
    people_area: float = 0.08
    action_change_levels: tuple[float, float] = (1, 4)


TUNING = WatchabilityTuning()


@dataclass(frozen=True)
class Watchability:
    """One value a second, from 0 to 1."""

    steadiness: Floats
    sharpness: Floats
    face: Floats
    action: Floats
    animal: Floats

    @classmethod
    def of(cls, features: Features) -> Self:
        unsteady = np.zeros(len(features.change))
        if len(features.camera_shake):
            unsteady = features.camera_shake / TUNING.halving_shake + ramp(features.camera_speed, *TUNING.whip_speeds)
        calm = 1 / (1 + smooth(unsteady, TUNING.context_s))
        people = ramp(features.column("person_area_ratio"), 0, TUNING.people_area)
        # The face detector also finds faces in walls and leaves, where the object detector finds nobody.
        face = (features.column("frontal_faces_num") > 0) & (features.column("person_num") > 0)
        least = TUNING.least_steadiness + (TUNING.least_with_people - TUNING.least_steadiness) * people
        sharp_share = features.sharpness / (np.percentile(features.sharpness, TUNING.sharp_percentile) + 1e-6)
        return cls(
            steadiness=least + (1 - least) * calm,
            sharpness=np.maximum(ramp(sharp_share, *TUNING.sharpness_shares), features.fixed_camera),
            face=smooth(face.astype(float), TUNING.context_s),
            action=people * ramp(features.change, *TUNING.action_change_levels),
            animal=features.column("animal_confidence"),
        )

    @property
    def factor(self) -> Floats:
        lift = TUNING.face_lift * self.face + TUNING.action_lift * self.action + TUNING.animal_lift * self.animal
        return np.asarray(self.steadiness * (1 - TUNING.blur_loss * (1 - self.sharpness)) * (1 + lift))
