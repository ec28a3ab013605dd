"""Encodes a segment of the reel's picture as H.264 in NUT, which needs no seeking to write."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, cast

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from keyclip.media.demuxer import Packet
from keyclip.media.display import Size
from keyclip.settings import usable_cores
from keyclip.storage.blobs import Writable

# a53cc would carry the source's closed captions along. Stitchable streams all have the same headers.
X264_OPTIONS = {"preset": "veryfast", "crf": "23", "a53cc": "0", "x264-params": "stitchable=1"}
# An enlarged picture has no detail for small blocks to find. This saves a fifth of the time, at the same size and SSIM.
_X264_ENLARGED = {"x264-params": "stitchable=1:partitions=i8x8:me=dia"}
_HARDWARE_ENCODERS = {
    "cuda": ("h264_nvenc", {"preset": "p5", "rc": "vbr", "cq": "25", "b": "0", "bf": "0", "a53cc": "0"}),
    "videotoolbox": ("h264_videotoolbox", {"b": "8M", "bf": "0", "a53cc": "0"}),
}
SEGMENT_FORMAT = "nut"
_BT709_MATRIX = 1


def write_segment(
    file: Writable,
    frames: Iterable[av.VideoFrame],
    canvas: Size,
    rate: Fraction,
    hardware: str | None = None,
    *,
    is_enlarged: bool = False,
) -> None:
    encoder, options = _working_encoder(hardware, canvas, rate)
    if is_enlarged and options is X264_OPTIONS:
        options = options | _X264_ENLARGED
    with av.open(_Unseekable(file), "w", format=SEGMENT_FORMAT) as container:
        for packet in encoded(add_h264_stream(container, encoder, options, canvas, rate), frames):
            container.mux(packet)


def add_h264_stream(
    container: OutputContainer, encoder: str, options: dict[str, str], canvas: Size, rate: Fraction
) -> av.VideoStream:
    stream: Any = container.add_stream(encoder, rate, dict(options))
    _set_up(stream.codec_context, canvas)
    return cast(av.VideoStream, stream)


def encoded(stream: av.VideoStream, frames: Iterable[av.VideoFrame], first_number: int = 0) -> Iterator[Packet]:
    frame_s = 1 / stream.codec_context.framerate
    for number, frame in enumerate(frames, first_number):
        frame.pts, frame.time_base, frame.duration, frame.pict_type = number, frame_s, 1, PictureType.NONE
        yield from stream.encode(frame)
    yield from stream.encode(None)


class _Unseekable:
    def __init__(self, file: Writable) -> None:
        self._file = file

    def write(self, data: bytes) -> int:
        self._file.write(data)
        return len(data)


def _working_encoder(hardware: str | None, canvas: Size, rate: Fraction) -> tuple[str, dict[str, str]]:
    """A GPU may have no encoder, none for this size, or none that is free."""
    if hardware:
        name, options = _HARDWARE_ENCODERS[hardware]
        with suppress(av.FFmpegError, ValueError):
            codec: Any = av.CodecContext.create(name, "w")
            codec.options, codec.time_base, codec.framerate = dict(options), 1 / rate, rate
            _set_up(codec, canvas)
            codec.open()
            return name, options
    return "libx264", X264_OPTIONS


def _set_up(codec: av.VideoCodecContext, canvas: Size) -> None:
    codec.width, codec.height, codec.pix_fmt, codec.thread_type = *canvas, "yuv420p", "FRAME"
    codec.thread_count = usable_cores() * 3 // 2  # x264's own rule, but it sees no CPU quota.
    codec.colorspace, codec.color_range = _BT709_MATRIX, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
