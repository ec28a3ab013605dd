"""Finds what moved in an event, by running the detector on a crop of the full-size picture around it."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2

from keyclip.arrays import Pixels
from keyclip.cameras.object_names import CATEGORY_OF_CLASS, class_name
from keyclip.media.deadline import OpenVideo
from keyclip.media.frame_reader import FrameReader
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.subjects import Box, Sighting, SubjectSearch
from keyclip_features.objects import TUNING as DETECTOR_TUNING
from keyclip_features.objects import Detector


@dataclass(frozen=True)
class SubjectTuning:
    """How crops are taken, and what counts in them.

    Attributes:
        least_confidence: Of a detection that is kept.
        context: A crop is this many times its region, as a thing that fills the picture is hard to name.
        least_crop_px: The longer side of a crop. A smaller one would be blown up too far to show anything.
        unmoved_correlation: An object has not moved if any half of it is this like the empty scene.
        compared_px: Both are shrunk to this many pixels a side for that, which averages out noise.
        parked_confidence: A vehicle in the empty scene counts from this on.
        parked_share: One that lies this far in the boxes of those is parked.
    """

    least_confidence: float = 0.6
    context: float = 1.5
    least_crop_px: int = 160
    unmoved_correlation: float = 0.85
    compared_px: int = 16
    parked_confidence: float = 0.3
    parked_share: float = 0.7


TUNING = SubjectTuning()


def find_subjects(
    open_video: OpenVideo, video: VideoInfo, *, item: SubjectSearch, detector: Detector
) -> list[Sighting]:
    sightings = []
    with open_video() as file:
        reader = FrameReader(file, video)
        (empty,) = [None] if item.empty_s is None else reader.pictures([item.empty_s])
        for frame, rgb in zip(item.frames, reader.pictures([frame.time_s for frame in item.frames]), strict=True):
            for region in frame.regions:
                crop = _crop_around(region, rgb)
                found = list(_sightings(rgb, crop, frame.time_s, detector, TUNING.least_confidence))
                sightings += found if empty is None else _moved(found, rgb, empty, crop, detector)
                reader.keep_alive()
    return sightings


def _crop_around(region: Box, rgb: Pixels) -> Box:
    """It has the shape of the detector's input, upright or on its side, as far as the picture allows."""
    height_px, width_px = rgb.shape[:2]
    wide_px, high_px = (region.right - region.left) * width_px, (region.bottom - region.top) * height_px
    aspect = DETECTOR_TUNING.input_size[0] / DETECTOR_TUNING.input_size[1]
    long_px = max(TUNING.context * max(wide_px, high_px, min(wide_px, high_px) * aspect), TUNING.least_crop_px)
    sides_px = (long_px, long_px / aspect) if wide_px >= high_px else (long_px / aspect, long_px)
    width, height = min(sides_px[0] / width_px, 1), min(sides_px[1] / height_px, 1)
    left = min(max((region.left + region.right - width) / 2, 0), 1 - width)
    top = min(max((region.top + region.bottom - height) / 2, 0), 1 - height)
    return Box(left, top, left + width, top + height)


def _sightings(
    rgb: Pixels, crop: Box, time_s: float, detector: Detector, least_confidence: float
) -> Iterator[Sighting]:
    width, height = crop.right - crop.left, crop.bottom - crop.top
    for index, confidence, (x, y, wide, high) in zip(*detector.network(_pixels(rgb, crop)), strict=True):
        if confidence >= least_confidence and (name := class_name(detector.names[index])) in CATEGORY_OF_CLASS:
            left, right = (crop.left + width * min(max(float(x + side * wide / 2), 0), 1) for side in (-1, 1))
            top, bottom = (crop.top + height * min(max(float(y + side * high / 2), 0), 1) for side in (-1, 1))
            yield Sighting(time_s=time_s, name=name, confidence=float(confidence), box=Box(left, top, right, bottom))


def _moved(found: list[Sighting], rgb: Pixels, empty: Pixels, crop: Box, detector: Detector) -> list[Sighting]:
    """A walker can hide most of a small parked car, so vehicles are also sought in the empty scene."""
    moved = [own for own in found if _has_moved(own.box, rgb, empty)]
    if not (vehicles := list(filter(_is_vehicle, moved))):
        return moved
    parked = list(filter(_is_vehicle, _sightings(empty, crop, 0, detector, TUNING.parked_confidence)))

    def is_parked(box: Box) -> bool:
        return sum(box.shared_area(other.box) for other in parked) > TUNING.parked_share * box.area

    return [own for own in moved if own not in vehicles or not is_parked(own.box)]


def _is_vehicle(sighting: Sighting) -> bool:
    return CATEGORY_OF_CLASS[sighting.name] == "vehicle"


def _has_moved(box: Box, rgb: Pixels, empty: Pixels) -> bool:
    """By halves, as someone may be walking in front of a parked car. A correlation is blind to the light."""
    side, half = TUNING.compared_px, TUNING.compared_px // 2
    now, before = (
        cv2.resize(cv2.cvtColor(_pixels(own, box), cv2.COLOR_RGB2GRAY), (side, side), interpolation=cv2.INTER_AREA)
        for own in (rgb, empty)
    )
    whole, first, second = slice(None), slice(half), slice(half, None)
    return all(
        before[part].std() < 1
        or cv2.matchTemplate(now[part], before[part], cv2.TM_CCOEFF_NORMED)[0, 0] < TUNING.unmoved_correlation
        for part in ((first, whole), (second, whole), (whole, first), (whole, second))
    )


def _pixels(rgb: Pixels, box: Box) -> Pixels:
    height_px, width_px = rgb.shape[:2]
    left, top = min(int(box.left * width_px), width_px - 1), min(int(box.top * height_px), height_px - 1)
    return rgb[top : max(round(box.bottom * height_px), top + 1), left : max(round(box.right * width_px), left + 1)]
