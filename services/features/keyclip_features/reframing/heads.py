"""Finds the face in a person's box. It searches more finely than the paper's feature, as it knows where to look."""

from functools import cache
from pathlib import Path

import cv2
import cv2.data

from keyclip.arrays import Pixels
from keyclip.schemas.subjects import Box

_SCALE_FACTOR = 1.15
_LEAST_NEIGHBOURS = 2
# A face is at least this share of the box's short side, and lies in a square at its top, or in its upper part.
_LEAST_FACE_SHARE = 0.25
_UPPER_SHARE = 0.6


@cache
def _cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / "haarcascade_frontalface_alt2.xml"))


def face_of(person: Box, rgb: Pixels) -> Box | None:
    height, width = rgb.shape[:2]
    left, top, right, bottom = (max(round(at * side), 0) for at, side in zip(person, (width, height) * 2, strict=True))
    searched = rgb[top : top + max(right - left, round(_UPPER_SHARE * (bottom - top))), left:right]
    if not searched.size:
        return None
    least_px = round(_LEAST_FACE_SHARE * min(right - left, bottom - top))
    grey = cv2.equalizeHist(cv2.cvtColor(searched, cv2.COLOR_RGB2GRAY))
    found = _cascade().detectMultiScale(grey, _SCALE_FACTOR, _LEAST_NEIGHBOURS, minSize=(least_px, least_px))
    if not len(found):
        return None
    x, y, side, _ = max(map(tuple, found), key=lambda face: (face[2], face))
    return Box((left + x) / width, (top + y) / height, (left + x + side) / width, (top + y + side) / height)
