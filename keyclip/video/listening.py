"""Decodes a stretch of a video's sound, exact to the sample, without decoding the rest."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from keyclip.video.info import VideoInfo
from keyclip.video.packets import Demuxer, Packet, VideoFile, seek_times_s, time_s
from keyclip.video.sound import SoundFormat, SoundWriter

Samples = NDArray[np.int16]
"""Samples x channels."""

# Decoders need a few packets to settle.
_RUN_UP_S = 0.3
_LONGEST_PACKET_S = 2


class _Blocks(deque[bytes]):
    write = deque.append


class SoundReader(ExitStack):
    def __init__(self, file: VideoFile, video: VideoInfo, wanted: SoundFormat) -> None:
        super().__init__()
        self._file, self._video, self._wanted = file, video, wanted
        self._demuxer: Demuxer | None = None

    def blocks(self, start_s: float, samples: int) -> Iterator[Samples]:
        """Exactly this many samples, a second or less at a time. Where the file has none, they are silence."""
        rate_hz, channels = self._wanted
        for data in self._decoded(start_s, samples / rate_hz):
            block = np.frombuffer(data, np.int16).reshape(-1, channels)[:samples]
            samples -= len(block)
            if len(block):
                yield block
        for done in range(0, samples, rate_hz):
            yield np.zeros((min(rate_hz, samples - done), channels), np.int16)

    def _decoded(self, start_s: float, length_s: float) -> Iterator[bytes]:
        if self._video.sound is None or start_s >= self._video.sound_s:
            return
        origin_s, written = self._video.origin_s + start_s, _Blocks()
        writer = SoundWriter(written, origin_s, length_s + _RUN_UP_S, self._wanted)
        for packet in self._packets(self._video.sound.stream_index, start_s - _RUN_UP_S):
            if (at_s := time_s(packet) - origin_s) > length_s + _RUN_UP_S:
                break
            if at_s > -_RUN_UP_S - _LONGEST_PACKET_S:
                writer.feed(packet)
            while written:
                yield written.popleft()
        writer.close()
        yield from written

    def _packets(self, stream_index: int, from_s: float) -> Iterator[Packet]:
        for seek_s in seek_times_s(self._video, from_s):
            demuxer = self._demuxer = self._demuxer or self.enter_context(self._file.open())
            packets = demuxer.packets_near(self._video, seek_s, demuxer.container.streams[stream_index])
            if (first := next(packets, None)) is not None and time_s(first) - self._video.origin_s <= from_s:
                return chain([first], packets)
        self.close()
        demuxer = self._demuxer = self.enter_context(self._file.open())
        return demuxer.packets_near(self._video, None, demuxer.container.streams[stream_index])
