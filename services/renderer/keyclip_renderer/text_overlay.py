"""Lays text over a run of frames. Each text is drawn once, as libass takes 4 ms to blend it into a frame."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import av
import cv2
import numpy as np

from keyclip.media.display import Size, from_planes, planes
from keyclip_renderer.frame_fitting import flat_frame
from keyclip_renderer.text_drawing import PlacedText, TextDrawer

_FULL = 255


class _Overlay:
    """Text on a frame of zeros is what it adds. Its difference from that on a full frame is what it lets through."""

    def __init__(self, drawer: TextDrawer, canvas: Size, number: int) -> None:
        self._planes = []
        on_zeros, on_full = (planes(drawer.drawn(flat_frame(canvas, [level] * 3), number)) for level in (0, _FULL))
        for added, bright in zip(on_zeros, on_full, strict=True):
            kept = cv2.subtract(bright, added)
            left, top, width, height = cv2.boundingRect(np.invert(kept))
            box = slice(top, top + height + 1), slice(left, left + width + 1)
            self._planes.append((box, kept[box].copy(), added[box].copy()))

    def over(self, frame: av.VideoFrame) -> av.VideoFrame:
        copy = from_planes(planes(frame))
        for plane, (box, kept, added) in zip(planes(copy), self._planes, strict=True):
            plane[box] = cv2.add(cv2.multiply(plane[box], kept, scale=1 / _FULL), added)
        return copy


def with_texts(frames: Iterable[av.VideoFrame], canvas: Size, texts: Sequence[PlacedText]) -> Iterator[av.VideoFrame]:
    """The frames are in 4:2:0, and are left as they are."""
    if not texts:
        yield from frames
        return
    shown = defaultdict[int, list[PlacedText]](list)
    for text in texts:
        for number in text.frames:
            shown[number].append(text)
    drawer, overlay = TextDrawer(canvas, "yuv420p", texts), None
    for number, frame in enumerate(frames):
        if shown[number] != shown[number - 1]:
            overlay = _Overlay(drawer, canvas, number) if shown[number] else None
        yield overlay.over(frame) if overlay else frame
