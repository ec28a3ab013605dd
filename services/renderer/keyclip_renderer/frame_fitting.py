"""Fits frames of any shape into the reel's picture."""

import av
import numpy as np

from keyclip.media.display import Display, Size, from_planes, planes
from keyclip.reel_layout import even_px

_BLACK_YUV = (16, 128, 128)
# Bars that only rounding has made would be a flaw, so a picture is stretched over a gap this small.
_MOST_STRETCH_PX = 4


def fitted(frame: av.VideoFrame, display: Display, canvas: Size) -> av.VideoFrame:
    """Upright, as large as fits, and with black bars where its shape differs."""
    width, height = display.size(frame)
    scale = min(canvas[0] / width, canvas[1] / height)
    size = even_px(width * scale), even_px(height * scale)
    if all(whole - side <= _MOST_STRETCH_PX for side, whole in zip(size, canvas, strict=True)):
        return display.yuv(frame, canvas)
    framed = black(canvas)
    for plane, pixels, step in zip(planes(framed), planes(display.yuv(frame, size)), (1, 2, 2), strict=True):
        left, top = ((whole - side) // 4 * 2 // step for side, whole in zip(size, canvas, strict=True))
        plane[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return framed


def black(canvas: Size) -> av.VideoFrame:
    shapes = [(canvas[1] // step, canvas[0] // step) for step in (1, 2, 2)]
    return from_planes([np.full(shape, level, np.uint8) for shape, level in zip(shapes, _BLACK_YUV, strict=True)])
