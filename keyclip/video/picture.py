"""Turns a decoded frame into what a player shows: upright, square pixels, one field, standard dynamic range."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Colorspace, VideoReformatter

from keyclip.arrays import Pixels
from keyclip.video.tonemap import HDR_TRANSFERS, tone_map

Size = tuple[int, int]
"""Width and height."""

_UNSPECIFIED = 2


class Display:
    """One per reading of a stream, because it keeps the scaler's tables."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._reformatter = VideoReformatter()
        self._codec = stream.codec_context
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
        transposed, mirrored, upside_down = _orientation(frame)
        width, height = size or self.size(frame)
        if transposed:
            width, height = height, width
        # Shrinking by half blends the two fields. At larger sizes their comb would show.
        if frame.interlaced_frame and height * 2 > frame.height:
            woven = self._convert(frame, width, frame.height)
            pixels = cv2.resize(woven[::2], (width, height), interpolation=cv2.INTER_CUBIC)
        else:
            pixels = self._convert(frame, width, height)
        if transposed:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[:: -1 if upside_down else 1, :: -1 if mirrored else 1])

    def _convert(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        hdr = frame.color_trc in HDR_TRANSFERS
        # Players take untagged HD for BT.709, where FFmpeg's scaler takes everything for BT.601.
        untagged_hd = frame.colorspace == _UNSPECIFIED and frame.height >= 720
        pixels = self._reformatter.reformat(
            frame,
            width,
            height,
            "rgb48le" if hdr else "rgb24",
            src_colorspace=Colorspace.ITU709 if untagged_hd else None,
            interpolation="AREA",
            threads=1,
        ).to_ndarray()
        return tone_map(pixels, frame.color_trc) if hdr else pixels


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
