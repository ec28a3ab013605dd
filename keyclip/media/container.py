"""Opens an untrusted file with FFmpeg, so that it can lead to no other file, and names why it cannot be opened."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import av
import av.logging
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from keyclip.errors import Failure, KeyclipError

_VIDEO_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,gif,apng,mxf,dv,rm,wtv,dhav,ivf,nut,yuv4mpegpipe"
_BARE_STREAM_FORMATS = "h264,hevc,mpegvideo,m4v,obu"
_AUDIO_FORMATS = "mp3,wav,w64,flac,aac,ac3,eac3,aiff,caf,amr"
_OPTIONS = {
    # Without both lists, a concat script or a playlist makes FFmpeg read the files that it names.
    "format_whitelist": f"{_VIDEO_FORMATS},{_BARE_STREAM_FORMATS},{_AUDIO_FORMATS}",
    "protocol_whitelist": "none",
    # Read AVI by its index, so that frames after a damaged stretch keep their times.
    "fflags": "+sortdts",
}
# An MP4's index tells all that reading it needs. FFmpeg would still decode some frames, which takes 0.2 s in 4K.
_INDEX_ONLY = {"skip_frame": "all", "probesize": "32768"}

LogLine = tuple[int, str, str]
"""FFmpeg's level, component and message."""

STILL_IMAGE = Failure(code="still_image", detail="The file is a still image, not a video.")


class _Nameless:
    """A file without its name, which would otherwise sway FFmpeg's choice of format."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._file = file.read, file.tell, file

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:  # A damaged index points anywhere. FFmpeg copes with a refusal, not with an exception.
            return -1


@contextmanager
def ffmpeg_errors() -> Iterator[list[LogLine]]:
    """Collect the errors that FFmpeg only logs. Not for use around threaded decoders, which can then deadlock."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as lines:
            yield lines
    finally:
        av.logging.set_level(level)


@contextmanager
def open_container(
    open_file: Callable[[], BinaryIO], max_pixels: int, hardware: str | None = None, *, is_quick: bool = False
) -> Iterator[InputContainer]:
    """A quick opening may leave unknown what only decoding tells, such as the shape of the pixels."""
    with open_file() as file:
        options = {"max_pixels": str(with_padding(max_pixels))}
        if is_quick and file.read(8)[4:] == b"ftyp":
            options |= _INDEX_ONLY
        file.seek(0)
        with ffmpeg_errors() as errors:
            try:
                container = av.open(
                    _Nameless(file),
                    "r",
                    container_options=_OPTIONS,
                    options=options,
                    hwaccel=HWAccel(hardware, allow_software_fallback=False) if hardware else None,
                )
            except av.FFmpegError:
                file.seek(0)
                raise _refusal(file.read(4096), errors) from None
        with container:
            yield container


def with_padding(max_pixels: int) -> int:
    """The limit to give decoders, which count the padding of their rows too."""
    return min(max_pixels * 5 // 4 + 65_536, 2**31 - 1)


def _refusal(head: bytes, errors: list[LogLine]) -> KeyclipError:
    components = {component for _, component, _ in errors}
    if not head:
        return KeyclipError("empty_file", "The file is empty. Copy or upload it again.")
    if components & {"concat", "hls", "dash"} or any(mark in head for mark in (b"#EXTM3U", b"ffconcat", b"<MPD")):
        return KeyclipError("playlist", "The file is a playlist or concat script. Give the video that it names.")
    if any(component.endswith("_pipe") for component in components):
        return STILL_IMAGE.error()
    if any("moov atom not found" in message for _, _, message in errors):
        detail = (
            "The MP4 has no index (moov atom): the recording or the copy stopped early. "
            "Copy it again, or repair it with a tool such as untrunc."
        )
        return KeyclipError("no_index", detail)
    if b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return KeyclipError("not_a_video", "The file holds text, not a video.")
    return KeyclipError("not_a_video", "The file is not a video in a known format, or its header is damaged.")
