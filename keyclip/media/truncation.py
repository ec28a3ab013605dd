"""Tells whether a file ends where it was meant to. Each format shows that in its own way."""

import re
from dataclasses import dataclass
from typing import BinaryIO

import av
from av.container import InputContainer

from keyclip.media.demuxer import BROADCAST_FORMATS
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.summary import clock

_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_OGG_LAST_PAGE_FLAG = 4
_SEARCHED_BYTES = 128 * 1024


@dataclass(frozen=True)
class TruncationTuning:
    """By how much a file must fall short to count as cut short.

    Attributes:
        header_slack_s: Headers and tracks disagree by less than this in healthy files.
        slack_after_trouble_s: The slack for a file that is torn, or gave errors.
        unread_share: The share of a file that may follow its last packet. It is more than any trailing index.
        unread_bytes: This much may follow it in any case.
    """

    header_slack_s: float = 1.0
    slack_after_trouble_s: float = 0.3
    unread_share: float = 0.15
    unread_bytes: int = 32 * 1024


TRUNCATION = TruncationTuning()


def early_ending(video: VideoInfo, container: InputContainer, read_bytes: int, *, torn: bool) -> str | None:
    """A warning, if some of the recording is missing at its end. `read_bytes` is where its last packet lay."""
    claimed_s, end = _claimed_end_s(video, container), clock(video.duration_s)
    if claimed_s - video.duration_s > (TRUNCATION.slack_after_trouble_s if torn else TRUNCATION.header_slack_s):
        lost = f"Seconds {video.duration_s:.0f} to {claimed_s:.0f} ({end} to {clock(claimed_s)}) are lost"
        return f"The recording is cut short. {lost}: the header promises them, but the file lacks them."
    breaks_off = f"The recording breaks off at second {video.duration_s:.0f} ({end})."
    size_bytes = container.size or 0
    # A format with an index says how long it is. These are just read until they stop making sense.
    unindexed = container.format.name in (*BROADCAST_FORMATS, "ogg") or (
        "mp4" in container.format.name and not container.streams[video.stream_index].frames
    )
    if (
        unindexed
        and read_bytes
        and size_bytes - read_bytes > max(TRUNCATION.unread_share * size_bytes, TRUNCATION.unread_bytes)
    ):
        return f"{breaks_off} The last {1 - read_bytes / size_bytes:.0%} of the file cannot be read, and is lost."
    return f"{breaks_off} Anything later is lost." if torn else None


def is_torn(file: BinaryIO, container: InputContainer) -> bool:
    """For formats whose readers take a torn end for a clean one."""
    size_bytes = container.size or 0
    match container.format.name:
        case "mpegts":
            return all(size_bytes % packet_bytes for packet_bytes in _TRANSPORT_PACKET_BYTES)
        case "asf":
            _, _, properties = file.read(_SEARCHED_BYTES).partition(_ASF_FILE_PROPERTIES)
            return int.from_bytes(properties[24:32], "little") > size_bytes
        case "ogg":
            file.seek(max(size_bytes - _SEARCHED_BYTES, 0))
            _, _, last_page = file.read().rpartition(b"OggS\0")
            return not (last_page and last_page[0] & _OGG_LAST_PAGE_FLAG)
    return False


def _claimed_end_s(video: VideoInfo, container: InputContainer) -> float:
    """Where the header says that the picture ends, or 0 if it does not say."""
    stream = container.streams[video.stream_index]
    tick_s = float(stream.time_base or 1)
    if container.format.name in (*BROADCAST_FORMATS, "gif") or video.landmarks is not None:
        return 0  # FFmpeg only estimates these.
    if container.format.name == "avi":
        return stream.frames * tick_s  # FFmpeg scales an AVI's duration down to the bytes that are left.
    if stream.duration and container.format.name != "asf":
        return (stream.duration + (stream.start_time or 0)) * tick_s - video.origin_s
    if tagged := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return int(tagged[1]) * 3600 + int(tagged[2]) * 60 + float(tagged[3]) - video.origin_s
    # This one covers the longest track, so it says nothing of the picture if the audio reaches it.
    whole_s = (container.duration or 0) / av.time_base - video.origin_s
    return whole_s if whole_s - video.audio_s > TRUNCATION.header_slack_s else 0
