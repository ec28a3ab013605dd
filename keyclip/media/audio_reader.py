"""Decodes a stretch of a video's audio, exact to the sample, without decoding the rest."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from keyclip.media.audio_to_pcm import BYTES_PER_SAMPLE, AudioWriter, PcmFormat
from keyclip.media.demuxer import Demuxer, Packet, VideoFile, seek_times_s, time_s
from keyclip.media.pcm_mixing import mixed
from keyclip.media.video_info import MixedTrack, Polarity, VideoInfo

Samples = NDArray[np.int16]
"""Samples x channels."""

# Decoders need a few packets to settle.
_RUN_UP_S = 0.3
_LONGEST_PACKET_S = 2


class _Blocks(deque[bytes]):
    write = deque.append


class AudioReader(ExitStack):
    """Reads the mix that probing decided on."""

    def __init__(self, file: VideoFile, video: VideoInfo, wanted: PcmFormat) -> None:
        super().__init__()
        self._wanted, self._mix = wanted, video.mix
        if video.audio and not video.mix:
            self._mix = [MixedTrack(stream_index=video.audio.stream_index, end_s=video.audio_s)]
        self._readers = [self.enter_context(_TrackReader(file, video, track, wanted)) for track in self._mix]

    def blocks(self, start_s: float, samples: int) -> Iterator[Samples]:
        """Exactly this many samples, a second or less at a time. Where the file has none, they are silence."""
        rate_hz, channels = self._wanted
        sizes = [min(rate_hz, samples - done) for done in range(0, samples, rate_hz)]
        if not self._readers:
            return (np.zeros((size, channels), np.int16) for size in sizes)
        by_track = [reader.blocks(start_s, sizes) for reader in self._readers]
        return (mixed(blocks, self._mix) for blocks in zip(*by_track, strict=True))


class _TrackReader(ExitStack):
    """Each opens the file for itself, since tracks can lie far apart in it."""

    def __init__(self, file: VideoFile, video: VideoInfo, track: MixedTrack, wanted: PcmFormat) -> None:
        super().__init__()
        self._file, self._video, self._track, self._wanted = file, video, track, wanted
        self._demuxer: Demuxer | None = None

    def blocks(self, start_s: float, sizes: list[int]) -> Iterator[Samples]:
        rate_hz, channels = self._wanted
        decoded, waiting = self._decoded(start_s, sum(sizes) / rate_hz), b""
        for size in sizes:
            size_bytes = size * channels * BYTES_PER_SAMPLE
            while len(waiting) < size_bytes:
                waiting += next(decoded, None) or bytes(size_bytes)
            yield np.frombuffer(waiting[:size_bytes], np.int16).reshape(-1, channels)
            waiting = waiting[size_bytes:]

    def _decoded(self, start_s: float, length_s: float) -> Iterator[bytes]:
        if start_s >= self._track.end_s:
            return
        origin_s, written = self._video.origin_s + start_s, _Blocks()
        polarity = [Polarity(from_s - start_s, inverted) for from_s, inverted in self._track.polarity]
        writer = AudioWriter(written, origin_s, length_s + _RUN_UP_S, self._wanted, polarity)
        for packet in self._packets(self._track.stream_index, start_s - _RUN_UP_S):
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
