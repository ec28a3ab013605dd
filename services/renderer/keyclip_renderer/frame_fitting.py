"""Fits frames of any shape into the reel's picture: cropped, or whole over a blurred copy."""

import math
from collections.abc import Sequence

import av
import cv2
import numpy as np

from keyclip.arrays import Pixels
from keyclip.media.display import Display, Size, from_planes, planes
from keyclip.reel_layout import even_px

_BLACK_YUV = (16, 128, 128)
# Bars that only rounding has made would be a flaw, so a picture is stretched over a gap this small.
_MOST_STRETCH_PX = 4
# The backdrop is blurred at this size, and darkened so that the picture stands out from it.
_BACKDROP_LONG_SIDE_PX = 96
_BACKDROP_SIGMA_PX = 4
_BACKDROP_BRIGHTNESS = 0.6
# Interpolation skips pixels of a picture that it shrinks further.
_MOST_SHRINKING = 1.5


def fitted(frame: av.VideoFrame, display: Display, canvas: Size, centre: float | None = None) -> av.VideoFrame:
    """Upright. `centre` is that of a crop, as a share of the side that is too long. With None, all is shown."""
    width, height = display.size(frame)
    scale = min(canvas[0] / width, canvas[1] / height)
    size = even_px(width * scale), even_px(height * scale)
    if all(whole - side <= _MOST_STRETCH_PX for side, whole in zip(size, canvas, strict=True)):
        return display.yuv(frame, canvas)
    if centre is None:
        return _over_backdrop(display.yuv(frame, size), canvas)
    covering = max(canvas[0] / width, canvas[1] / height)
    scale = 1 if covering * _MOST_SHRINKING >= 1 else covering
    picture, cropped = display.yuv(frame, (even_px(width * scale), even_px(height * scale))), _new_frame(canvas)
    for plane, pixels in zip(planes(cropped), planes(picture), strict=True):
        plane[:] = _crop(
            pixels, plane.shape, centre, cv2.INTER_CUBIC if plane.shape[0] == canvas[1] else cv2.INTER_LINEAR
        )
    return cropped


def black(canvas: Size) -> av.VideoFrame:
    return flat_frame(canvas, _BLACK_YUV)


def flat_frame(canvas: Size, yuv: Sequence[int]) -> av.VideoFrame:
    shapes = [(canvas[1] // step, canvas[0] // step) for step in (1, 2, 2)]
    return from_planes([np.full(shape, level, np.uint8) for shape, level in zip(shapes, yuv, strict=True)])


def _new_frame(canvas: Size) -> av.VideoFrame:
    return av.VideoFrame(*canvas, "yuv420p")


def _crop(pixels: Pixels, shape: tuple[int, ...], centre: float, interpolation: int) -> Pixels:
    """It is placed to a pixel of the result, and not of the source, or a slow move would judder."""
    scale = max(wanted / side for wanted, side in zip(shape, pixels.shape, strict=True))
    taken, offsets = [], []
    for wanted, side in zip(shape, pixels.shape, strict=True):
        length = wanted / scale
        start = max(min(centre * side - length / 2, side - length), 0)
        taken.append(slice(int(start), math.ceil(start + length) + 1))
        offsets.append(round(start % 1 * scale))
    scaled = cv2.resize(pixels[*taken], None, fx=scale, fy=scale, interpolation=interpolation)
    top, left = (min(offset, side - wanted) for offset, side, wanted in zip(offsets, scaled.shape, shape, strict=True))
    return scaled[top : top + shape[0], left : left + shape[1]]


def _over_backdrop(picture: av.VideoFrame, canvas: Size) -> av.VideoFrame:
    framed, shrinking = _new_frame(canvas), _BACKDROP_LONG_SIDE_PX / max(canvas)
    small_shape = even_px(canvas[1] * shrinking), even_px(canvas[0] * shrinking)
    for plane, pixels, step, dark in zip(planes(framed), planes(picture), (1, 2, 2), _BLACK_YUV, strict=True):
        small = cv2.GaussianBlur(_crop(pixels, small_shape, 0.5, cv2.INTER_AREA), (0, 0), _BACKDROP_SIGMA_PX)
        dimmed = cv2.convertScaleAbs(small, alpha=_BACKDROP_BRIGHTNESS, beta=dark * (1 - _BACKDROP_BRIGHTNESS))
        plane[:] = cv2.resize(dimmed, plane.shape[::-1], interpolation=cv2.INTER_LINEAR)
        left, top = (canvas[0] - picture.width) // 4 * 2 // step, (canvas[1] - picture.height) // 4 * 2 // step
        plane[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return framed
