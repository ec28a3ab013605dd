"""The reel's picture size, and how frames of any shape are fitted into it."""

from collections import Counter
from collections.abc import Sequence

import av
import numpy as np

from keyclip.media.display import Display, Size, from_planes, planes
from keyclip_renderer.clip_timing import Cut

_LONG_SIDE, _SHORT_SIDE = 1920, 1080
_BLACK_YUV = (16, 128, 128)
# Bars that only rounding has made would be a flaw, so a picture is stretched over a gap this small.
_MOST_STRETCH_PX = 4


def canvas_size(cuts: Sequence[Cut]) -> Size | None:
    """That of the largest source among those of the shape that fills most of the reel, up to 1080p."""
    sizes = Counter[Size]()
    for cut in cuts:
        if cut.video.has_picture:
            sizes[cut.video.width, cut.video.height] += len(cut.reel_frames)
    if not sizes:
        return None
    shapes = Counter[float]()
    for size, frames in sizes.items():
        shapes[_shape(size)] += frames
    width, height = max(size for size in sizes if _shape(size) == shapes.most_common(1)[0][0])
    scale = min(_LONG_SIDE / max(width, height), _SHORT_SIDE / min(width, height), 1)
    return _even(width * scale), _even(height * scale)


def fitted(frame: av.VideoFrame, display: Display, canvas: Size) -> av.VideoFrame:
    """Upright, as large as fits, and with black bars where its shape differs."""
    width, height = display.size(frame)
    scale = min(canvas[0] / width, canvas[1] / height)
    size = _even(width * scale), _even(height * scale)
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


def _shape(size: Size) -> float:
    return round(size[0] / size[1], 1)


def _even(length: float) -> int:
    return max(int(length + 0.5) // 2 * 2, 2)
