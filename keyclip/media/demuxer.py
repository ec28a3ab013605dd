"""Packets with usable timestamps, read past any damage."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Stream

from keyclip.media.container import open_container
from keyclip.media.video_info import VideoInfo
from keyclip.settings import Settings

if TYPE_CHECKING:
    Packet = av.Packet[Any]
else:
    Packet = av.Packet  # Generic only in its stubs.

# Matroska rounds timestamps to the millisecond.
TIME_TOLERANCE_S = 0.0011
# Files of these formats can be joined end to end, and their clocks then restart.
BROADCAST_FORMATS = ("mpegts", "mpeg")
# Timestamps that jump further than this have restarted, as where two recordings are joined.
_JUMP_BACK_S, _JUMP_AHEAD_S = 1, 600
_RUN_UP_BYTES = 128 * 1024
_FALLBACK_FRAME_S = 1 / 25
# A transport stream gives up after each 64 KiB of garbage, so this passes over 6 GB of it.
_MAX_READ_ERRORS_IN_A_ROW = 100_000


@dataclass(frozen=True)
class VideoFile:
    open_file: Callable[[], BinaryIO]
    settings: Settings
    on_packet: Callable[[], object] = lambda: None
    hardware: str | None = None
    """The kind of device that is to decode it."""

    @contextmanager
    def open(self, *, is_quick: bool = False) -> Iterator[Demuxer]:
        with open_container(self.open_file, self.settings.max_pixels, self.hardware, is_quick=is_quick) as container:
            yield Demuxer(container, self.on_packet)


def seek_times_s(video: VideoInfo, target_s: float) -> list[float]:
    """Ever earlier seeks to try, since one can land after its target (transport streams, wrong indexes)."""
    first_s = 0 if video.landmarks is None else min(video.landmarks, default=[math.inf])[0]
    return [target_s - back_s for back_s in (0, 2, 8, 32, 128) if target_s - back_s > first_s]


def time_s(packet: Packet) -> float:
    """When a packet from `Demuxer.packets` is shown, on the file's own clock."""
    return (packet.pts or 0) * float(packet.time_base)


def decode_time_s(packet: Packet) -> float:
    """When it is decoded, on the same clock."""
    return (packet.dts or 0) * float(packet.time_base)


class Demuxer:
    def __init__(self, container: InputContainer, on_packet: Callable[[], object]) -> None:
        self.container = container
        self.read_errors = 0
        self.retimed: set[int] = set()
        """Streams whose timestamps had to be made up or shifted."""
        self._on_packet = on_packet

    def packets(self, *streams: Stream) -> Iterator[Packet]:
        """From the present position on. Each has a `pts`, on a clock that does not restart: the first stream's."""
        restarts = self.container.format.name in BROADCAST_FORMATS
        clocks = {stream.index: _Clock(stream, restarts) for stream in streams}
        for packet in self._read(streams):
            if clocks[packet.stream_index].stamp(packet, leader=clocks[streams[0].index]):
                self.retimed.add(packet.stream_index)
            yield packet

    def packets_near(self, video: VideoInfo, seek_s: float | None, stream: Stream) -> Iterator[Packet]:
        """From about the picture's last keyframe before this time, or with None from the present position."""
        picture = self.container.streams[video.stream_index]
        if seek_s is None:
            return (packet for packet in self.packets(picture, stream) if packet.stream_index == stream.index)
        if landmarks := video.landmarks:
            at_s, position_bytes = landmarks[bisect_right(landmarks, (seek_s,)) - 1]
            return self._packets_from(picture, position_bytes, at_s + video.origin_s, stream)
        tick_s = float(picture.time_base or 1)
        try:
            self.container.seek(math.floor((seek_s + video.origin_s + TIME_TOLERANCE_S) / tick_s), stream=picture)
        except av.FFmpegError:
            return iter(())
        return self.packets(stream)

    def _packets_from(
        self, picture: Stream, position_bytes: int, keyframe_s: float, stream: Stream
    ) -> Iterator[Packet]:
        """From the keyframe that an earlier reading found at this position, and gave this time."""
        # With a run-up, because a parser that starts inside a frame gives the next one the wrong time.
        self.container.seek(max(position_bytes - _RUN_UP_BYTES, 0), unsupported_byte_offset=True)
        shift = None
        for packet in self.packets(picture, stream):
            if shift is None and packet.stream_index == picture.index and (packet.pos or 0) >= position_bytes:
                shift = round((keyframe_s - time_s(packet)) / float(stream.time_base or 1))
            if shift is not None and packet.stream_index == stream.index:
                packet.pts, packet.dts = (packet.pts or 0) + shift, (packet.dts or 0) + shift
                yield packet

    def _read(self, streams: tuple[Stream, ...]) -> Iterator[Packet]:
        errors_in_a_row = 0
        while errors_in_a_row < _MAX_READ_ERRORS_IN_A_ROW:
            try:
                for packet in self.container.demux(*streams):
                    self._on_packet()
                    if packet.size:
                        errors_in_a_row = 0
                        yield packet
                return
            except av.FFmpegError:
                self._on_packet()
                self.read_errors += 1
                errors_in_a_row += 1
            except IndexError:  # PyAV, at the end of a file in which garbage looked like a new stream.
                return


class _Clock:
    def __init__(self, stream: Stream, restarts: bool) -> None:
        self._ticks_per_s = 1 / float(stream.time_base or 1)
        self._restarts = restarts
        self._shift = self._jumps = 0
        # Several, because a stale frame that comes out just after damage is no restart.
        self._next_dts: deque[int] = deque(maxlen=4)

    def stamp(self, packet: Packet, leader: _Clock) -> bool:
        """Give a packet its place on the clock. True if that place depends on packets long before it."""
        dts = packet.pts if packet.dts is None else packet.dts
        made_up = dts is None and (not self._next_dts or not self._restarts)
        if dts is None:
            dts = self._next_dts[-1] - self._shift if self._next_dts else 0
        elif self._restarts and self._next_dts:
            jumps = [dts + self._shift - expected for expected in self._next_dts]
            if not any(-_JUMP_BACK_S < jump / self._ticks_per_s < _JUMP_AHEAD_S for jump in jumps):
                self._shift -= jumps[-1]
                self._jumps += 1
        # A recording's audio seldom ends just with its picture, and the next recording's must not slip by that.
        if self._jumps == leader._jumps and self._shift != leader._shift:
            self._shift = leader._shift
            self._next_dts.clear()
        packet.pts = (dts if packet.pts is None else packet.pts) + self._shift
        packet.dts = dts + self._shift
        self._next_dts.append(packet.dts + (packet.duration or round(_FALLBACK_FRAME_S * self._ticks_per_s)))
        return made_up or self._shift != 0
