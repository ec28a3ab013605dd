"""Finds the keyframes from which given times can be decoded, without decoding anything."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from typing import NamedTuple

from keyclip.media.demuxer import TIME_TOLERANCE_S, Demuxer, Packet, VideoFile, decode_time_s, seek_times_s, time_s
from keyclip.media.video_info import VideoInfo


class SeekPoint(NamedTuple):
    """A keyframe to start decoding from, and the seek that lands before it. No seek means the start of the file."""

    keyframe_s: float
    seek_s: float | None

    @property
    def is_seek(self) -> bool:
        return self.keyframe_s > 0 and self.seek_s is not None

    @property
    def first_s(self) -> float:
        """Nothing before this is needed. The first keyframe can lie before time zero, where an edit list hides it."""
        return self.keyframe_s - TIME_TOLERANCE_S if self.keyframe_s > 0 else -math.inf


def find_seek_points(file: VideoFile, video: VideoInfo, times_s: Sequence[float]) -> list[SeekPoint]:
    """The last keyframe from which the picture is whole at each time."""
    with ExitStack() as cleanup:
        seeker = cache(lambda: cleanup.enter_context(file.open(is_quick=True)))
        return [_seek_point(file, video, target_s - video.recovery_s, seeker) for target_s in times_s]


def picture_packets(demuxer: Demuxer, video: VideoInfo, seek_s: float | None) -> Iterator[Packet]:
    return demuxer.packets_near(video, seek_s, demuxer.container.streams[video.stream_index])


def _seek_point(file: VideoFile, video: VideoInfo, target_s: float, seeker: Callable[[], Demuxer]) -> SeekPoint:
    for seek_s in seek_times_s(video, target_s):
        if (keyframe_s := _last_keyframe_s(seeker(), video, seek_s, target_s)) is not None:
            return SeekPoint(keyframe_s, seek_s)
    if target_s <= 0:
        return SeekPoint(0, None)
    with file.open(is_quick=True) as demuxer:
        return SeekPoint(_last_keyframe_s(demuxer, video, None, target_s) or 0, None)


def _last_keyframe_s(demuxer: Demuxer, video: VideoInfo, seek_s: float | None, target_s: float) -> float | None:
    found_s = None
    for packet in picture_packets(demuxer, video, seek_s):
        if decode_time_s(packet) - video.origin_s > target_s + TIME_TOLERANCE_S:
            break
        if packet.is_keyframe and (at_s := time_s(packet) - video.origin_s) <= target_s + TIME_TOLERANCE_S:
            found_s = at_s
    return found_s
