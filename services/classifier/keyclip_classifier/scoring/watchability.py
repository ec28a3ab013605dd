"""What a second is worth in a reel, beyond its score: people count for it, and shake and blur against it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.features import Features
from keyclip_classifier.time_series import ramp, smooth


@dataclass(frozen=True)
class WatchabilityTuning:
    """The camera's moves are in shares of the picture's diagonal per 0.2 s. A lift adds that share to a second's worth.

    Attributes:
        halving_shake: This much shake takes half of what shake can take.
        fixed_halving_shake: Under a fixed camera less does, as its score has taken the shake for activity.
        whip_speeds: A pan costs nothing up to the first, and from the second on as much as that shake.
        least_steadiness: What the worst second keeps. Where all shake, the scores still count.
        least_of_selfie: What it keeps among faces, whose viewers forgive more.
        selfie_context_s: The sigma of the time around it in which those count.
        selfie_share: They count in full if they are found in this share of that time.
        context_s: The sigma by which shake and faces are smoothed.
        sharpness_shares: Of the video's sharp pictures. A picture is blurred at the first, and fine from the second.
        sharp_percentile: Which those are.
        blur_loss: The share that a blurred one loses.
        face_lift: For a face.
        being_lift: For people or an animal.
        action_lift: More for people who move before a calm camera.
        people_area: People count in full if they fill this share of the picture.
        action_change_levels: The change of grey levels from which they start to count as moving, and do in full.
    """

    halving_shake: float = 0.006
    fixed_halving_shake: float = 0.002
    whip_speeds: tuple[float, float] = (0.03, 0.08)
    least_steadiness: float = 0.15
    least_of_selfie: float = 0.45
    selfie_context_s: float = 3
    selfie_share: float = 0.2
    context_s: float = 1
    sharpness_shares: tuple[float, float] = (0.5, 0.85)
    sharp_percentile: float = 75
    blur_loss: float = 0.3
    face_lift: float = 0.4
    being_lift: float = 0.25
    action_lift: float = 0.2
    people_area: float = 0.08
    action_change_levels: tuple[float, float] = (1, 4)


TUNING = WatchabilityTuning()


@dataclass(frozen=True)
class Watchability:
    """One value a second, from 0 to 1."""

    steadiness: Floats
    sharpness: Floats
    face: Floats
    being: Floats
    """People, or an animal."""
    action: Floats

    @classmethod
    def of(cls, features: Features) -> Self:
        calm, people = _calm(features), ramp(features.column("person_area_ratio"), 0, TUNING.people_area)
        # The face detector also finds faces in walls and leaves, where the object detector finds nobody.
        face = ((features.column("frontal_faces_num") > 0) & (features.column("person_num") > 0)).astype(float)
        selfie = ramp(smooth(face, TUNING.selfie_context_s), 0, TUNING.selfie_share)
        least = TUNING.least_steadiness + (TUNING.least_of_selfie - TUNING.least_steadiness) * selfie
        sharp_share = features.sharpness / (np.percentile(features.sharpness, TUNING.sharp_percentile) + 1e-6)
        return cls(
            steadiness=least + (1 - least) * calm,
            sharpness=np.maximum(ramp(sharp_share, *TUNING.sharpness_shares), features.fixed_camera),
            face=smooth(face, TUNING.context_s),
            being=np.maximum(people, features.column("animal_confidence")),
            action=people * calm * ramp(features.change, *TUNING.action_change_levels),
        )

    @property
    def factor(self) -> Floats:
        lift = TUNING.face_lift * self.face + TUNING.being_lift * self.being + TUNING.action_lift * self.action
        return np.asarray(self.steadiness * (1 - TUNING.blur_loss * (1 - self.sharpness)) * (1 + lift))


def _calm(features: Features) -> Floats:
    if not len(features.camera_shake):
        return np.ones(len(features.change))
    halving = np.where(features.fixed_camera, TUNING.fixed_halving_shake, TUNING.halving_shake)
    unsteady = features.camera_shake / halving + ramp(features.camera_speed, *TUNING.whip_speeds)
    return 1 / (1 + smooth(unsteady, TUNING.context_s))
