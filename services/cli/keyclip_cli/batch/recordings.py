"""Groups the command's files into recordings, as a camera may have split one into several."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from struct import error as StructError
from struct import unpack_from

from keyclip.cameras.split_recordings import RecordedFile, needs_clock, recordings_of
from keyclip.local_video_paths import LocalVideo, absolute
from keyclip.media import mp4_boxes

_MP4_EPOCH = datetime(1904, 1, 1, tzinfo=UTC)


def local_recordings(videos: Sequence[LocalVideo]) -> list[list[int]]:
    """The indexes of each one's parts."""
    return recordings_of([_recorded_file(video) for video in videos])


def _recorded_file(video: LocalVideo) -> RecordedFile:
    """It reads the header itself, as a client of a server has no decoder. A bad file is its job's to report."""
    path = absolute(video.path).as_posix()
    if needs_clock(path) and video.path.is_file():
        with suppress(OSError, StructError, ArithmeticError), video.path.open("rb") as file:
            header = mp4_boxes.content(file, b"moov/mvhd")
            created_s, _, ticks_per_s, ticks = unpack_from(">QQIQ" if header[:1] == b"\1" else ">IIII", header, 4)
            return RecordedFile(path, _MP4_EPOCH + timedelta(seconds=created_s), ticks / ticks_per_s)
    return RecordedFile(path)
