"""Turns a decoded frame into what a player shows: upright, square pixels, one field, standard dynamic range."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from keyclip.arrays import Pixels
from keyclip.media.tone_mapping import HDR_TRANSFERS, tone_map, with_detail
from keyclip.settings import usable_cores

Size = tuple[int, int]
"""Width and height."""

_UNSPECIFIED = 2


class Display:
    """One per reading of a stream, because it keeps the scaler's tables."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._reformatter, self._yuv_reformatter, self._grey_reformatter = (VideoReformatter() for _ in range(3))
        self._codec, self._threads = stream.codec_context, usable_cores()
        self._first_size = (self._codec.width, self._codec.height)
        self._first_pixel_aspect = stream.sample_aspect_ratio

    def size(self, frame: av.VideoFrame) -> Size:
        # The container's pixel shape outranks the codec's, but describes only the first size.
        unchanged = (frame.width, frame.height) == self._first_size
        pixel_aspect = (self._first_pixel_aspect if unchanged else self._codec.sample_aspect_ratio) or Fraction(1)
        if not 0.1 <= float(pixel_aspect) <= 10:
            pixel_aspect = Fraction(1)
        width = max(1, round(frame.width * float(pixel_aspect)))
        transposed, _, _ = _orientation(frame)
        return (frame.height, width) if transposed else (width, frame.height)

    def rgb(self, frame: av.VideoFrame, size: Size | None = None) -> Pixels:
        """The picture at `size`, or as large as it is displayed."""
        width, height = _as_stored(frame, size or self.size(frame))
        # Shrinking by half blends the two fields. At larger sizes their comb would show.
        if frame.interlaced_frame and height * 2 > frame.height:
            woven = self._convert(frame, width, frame.height)
            pixels = cv2.resize(woven[::2], (width, height), interpolation=cv2.INTER_CUBIC)
        else:
            pixels = self._convert(frame, width, height)
        return np.ascontiguousarray(_upright(frame, pixels))

    def yuv(self, frame: av.VideoFrame, size: Size) -> av.VideoFrame:
        """The picture as encoders take it: 4:2:0 in BT.709. Most frames are that already, and are not copied."""
        if frame.color_trc in HDR_TRANSFERS:
            grey = self._grey_reformatter.reformat(
                frame, *_as_stored(frame, size), "gray", interpolation="BICUBIC", threads=self._threads
            )
            small = self.rgb(frame, (size[0] // 2, size[1] // 2))
            return from_planes(with_detail(small, _upright(frame, planes(grey)[0]), frame.color_trc))
        if frame.interlaced_frame:
            return self._to_yuv(av.VideoFrame.from_ndarray(self.rgb(frame, size), "rgb24"), size)
        stored = self._to_yuv(frame, _as_stored(frame, size))
        if not any(_orientation(frame)):
            return stored
        return from_planes([_upright(frame, plane) for plane in planes(stored)])

    def _to_yuv(self, frame: av.VideoFrame, size: Size) -> av.VideoFrame:
        return self._yuv_reformatter.reformat(
            frame,
            *size,
            "yuv420p",
            threads=self._threads,
            src_colorspace=_assumed_colourspace(frame),
            dst_colorspace=Colorspace.ITU709,
            src_color_range=frame.color_range or (None if frame.format.is_rgb else ColorRange.MPEG),
            dst_color_range=ColorRange.MPEG,
            interpolation="BICUBIC",
        )

    def _convert(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        hdr = frame.color_trc in HDR_TRANSFERS
        pixels = self._reformatter.reformat(
            frame,
            width,
            height,
            "rgb48le" if hdr else "rgb24",
            src_colorspace=_assumed_colourspace(frame),
            interpolation="AREA",
            threads=1,
        ).to_ndarray()
        return tone_map(pixels, frame.color_trc) if hdr else pixels


def planes(frame: av.VideoFrame) -> list[Pixels]:
    """Views of an 8-bit frame's planes."""
    buffers: Sequence[Any] = frame.planes  # The stubs do not say that planes are buffers.
    return [
        np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width] for plane in buffers
    ]


def from_planes(given: Sequence[Pixels]) -> av.VideoFrame:
    frame = av.VideoFrame(given[0].shape[1], given[0].shape[0], "yuv420p")
    for plane, pixels in zip(planes(frame), given, strict=True):
        plane[:] = pixels
    return frame


def _assumed_colourspace(frame: av.VideoFrame) -> Colorspace | None:
    """Players take untagged HD for BT.709, where FFmpeg's scaler takes everything for BT.601."""
    if frame.colorspace != _UNSPECIFIED or frame.format.is_rgb:
        return None
    return Colorspace.ITU709 if frame.height >= 720 else Colorspace.ITU601


def _as_stored(frame: av.VideoFrame, size: Size) -> Size:
    return (size[1], size[0]) if _orientation(frame)[0] else size


def _upright(frame: av.VideoFrame, pixels: Pixels) -> Pixels:
    transposed, mirrored, upside_down = _orientation(frame)
    pixels = cv2.transpose(pixels) if transposed else pixels
    if mirrored or upside_down:
        return cv2.flip(pixels, -1 if mirrored and upside_down else int(mirrored))
    return pixels


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to swap the axes, then mirror, then flip. That covers the quarter turns and their mirror images."""
    # `frame.side_data` would tie the frame into a reference cycle, and its pixels would wait for the collector.
    side_data = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if side_data is None:
        return False, False, False
    x_to_x, x_to_y, _, y_to_x, y_to_y = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
    if abs(x_to_y) > abs(x_to_x):
        return True, y_to_x < 0, x_to_y < 0
    return False, x_to_x < 0, y_to_y < 0
