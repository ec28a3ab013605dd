"""Decides what a picture is of, from the detector's boxes and the faces in them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Pixels
from keyclip.cameras.object_names import CATEGORY_OF_CLASS, class_name
from keyclip.schemas.subjects import Box
from keyclip_features.objects import Detector
from keyclip_features.reframing.heads import face_of


@dataclass(frozen=True)
class FocusTuning:
    """A subject's weight is the root of its area, times these.

    Attributes:
        least_confidence: Of a detection that counts.
        animal_weight: Against a person's 1.
        face_weight: For a person whose face is seen.
        moving_weight: For one who moves.
        stay_weight: For the one that the crop is on, so that it does not go back and forth.
        least_weight: Anything less is part of the background.
        rival_share: Another subject with this share of the first one's weight belongs in the picture too.
        crowd: This many rivals are a crowd, of which a part will do.
        head_depth: How far down a person's box the head is taken to be.
        half_subject: The share of the crop that is kept free beside the outer ones of a group.
        widest_crops: A face or an animal that is wider than this many crops would not be recognised in one.
    """

    least_confidence: float = 0.7
    animal_weight: float = 0.9
    face_weight: float = 1.3
    moving_weight: float = 1.5
    stay_weight: float = 1.3
    least_weight: float = 0.09
    rival_share: float = 0.45
    crowd: int = 4
    head_depth: float = 0.2
    half_subject: float = 0.2
    widest_crops: float = 1.3


TUNING = FocusTuning()


class Crop(NamedTuple):
    is_sideways: bool
    """It takes a part of the width. Otherwise it takes one of the height."""
    share: float

    def centre_of(self, box: Box, depth: float = 0.5) -> float:
        """`depth` is how far down the box its middle is taken to be."""
        return (box.left + box.right) / 2 if self.is_sideways else box.top + depth * (box.bottom - box.top)

    def extent_of(self, box: Box) -> float:
        return box.right - box.left if self.is_sideways else box.bottom - box.top


class Focus(NamedTuple):
    centre: float
    """As a share of the side that is cropped."""
    is_too_wide: bool = False
    """No crop holds all who matter."""
    is_of_crowd: bool = False


def find_focus(rgb: Pixels, detector: Detector, crop: Crop, moving: Box | None, last: Focus | None) -> Focus | None:
    """None if no person or animal is seen."""
    if not (beings := _beings(rgb, detector)):
        return None
    centres, weights, widths = np.array([_weighed(*being, rgb, crop, moving) for being in beings]).T
    if weights.max() < TUNING.least_weight:
        return None
    stays = np.abs(centres - last.centre) < crop.share / 2 if last else False
    preferred = weights * np.where(stays, TUNING.stay_weight, 1)
    rivals = centres[weights >= TUNING.rival_share * weights.max()]
    if np.ptp(rivals) <= crop.share * (1 - 2 * TUNING.half_subject):
        return Focus((rivals.min() + rivals.max()) / 2, widths[weights.argmax()] > TUNING.widest_crops * crop.share)
    if len(rivals) < TUNING.crowd:
        return Focus(centres[preferred.argmax()], is_too_wide=True)
    in_view = (np.abs(centres[:, None] - centres) < crop.share / 2) * preferred
    return Focus(np.average(centres, weights=in_view[in_view.sum(axis=1).argmax()]), is_of_crowd=True)


def _beings(rgb: Pixels, detector: Detector) -> list[tuple[Box, bool]]:
    """Each with whether it is a person. The detector gives some of them twice."""
    found: list[tuple[Box, bool]] = []
    for index, confidence, (x, y, wide, high) in sorted(
        zip(*detector.network(rgb), strict=True), key=lambda row: -row[1]
    ):
        category = CATEGORY_OF_CLASS.get(class_name(detector.names[index]))
        box = Box(*(float(at) for at in (x - wide / 2, y - high / 2, x + wide / 2, y + high / 2)))
        is_new = all(box.shared_area(other) < 0.7 * min(box.area, other.area) for other, _ in found)
        if confidence >= TUNING.least_confidence and category in ("person", "animal") and is_new:
            found.append((box, category == "person"))
    return found


def _weighed(box: Box, is_person: bool, rgb: Pixels, crop: Crop, moving: Box | None) -> tuple[float, float, float]:
    """Its centre, its weight, and how much of the cropped side it needs."""
    weight = np.sqrt(box.area) * (1 if is_person else TUNING.animal_weight)
    if moving and box.shared_area(moving) > min(box.area, moving.area) / 2:
        weight *= TUNING.moving_weight
    if is_person and (face := face_of(box, rgb)):
        return crop.centre_of(face), weight * TUNING.face_weight, crop.extent_of(face)
    if is_person:
        return crop.centre_of(box, TUNING.head_depth), weight, 0
    return crop.centre_of(box), weight, crop.extent_of(box)
