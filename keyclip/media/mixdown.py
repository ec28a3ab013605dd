"""Decides how a file's audio tracks are mixed, and writes that mix for analysis."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import BinaryIO

import av
import numpy as np

from keyclip.media.audio_to_pcm import BYTES_PER_SAMPLE, AudioWriter
from keyclip.media.demuxer import Packet
from keyclip.media.duplicate_tracks import compare
from keyclip.media.pcm_mixing import PcmWriter, mixed
from keyclip.media.video_info import SAMPLE_RATE_HZ, AudioStats, MixedTrack
from keyclip.storage.blobs import Writable

# Resampling can raise a peak a little.
_HIGHEST_PEAK = 0.9


class Mixdown(ExitStack):
    """Feed it the tracks' packets. A lone track goes straight to `pcm`, and several wait in temporary files."""

    def __init__(self, tracks: Sequence[av.AudioStream], pcm: Writable, origin_s: float, limit_s: float) -> None:
        super().__init__()
        self._pcm = pcm
        self._mono = {track.index for track in tracks if track.codec_context.channels == 1}
        self._spools: dict[int, BinaryIO] = {}
        if len(tracks) > 1:
            self._spools = {track.index: self.enter_context(TemporaryFile()) for track in tracks}  # noqa: SIM115
        self._writers = {
            track.index: AudioWriter(self._spools.get(track.index, pcm), origin_s, limit_s) for track in tracks
        }

    @property
    def past_limit(self) -> bool:
        return any(writer.past_limit for writer in self._writers.values())

    def feed(self, packet: Packet) -> None:
        self._writers[packet.stream_index].feed(packet)

    def finish(self, keep_alive: Callable[[], object]) -> tuple[AudioStats | None, list[MixedTrack]]:
        """None and no tracks if nothing decoded."""
        stats = {index: audio for index, writer in self._writers.items() if (audio := writer.close())}
        if not stats:
            return None, []
        audible = [index for index, audio in stats.items() if audio.peak]
        signs = self._distinct(audible or list(stats)[:1], keep_alive)
        # The sum of the tracks' own peaks bounds their mix at any rate and in any layout.
        peak = sum(self._writers[index].source_peak for index in signs) if len(signs) > 1 else 0
        gain = _HIGHEST_PEAK / max(peak, _HIGHEST_PEAK)
        mix = [
            MixedTrack(
                stream_index=index,
                end_s=stats[index].samples / SAMPLE_RATE_HZ,
                gain=sign * gain,
                polarity=self._writers[index].polarity,
            )
            for index, sign in signs.items()
        ]
        return self._write(mix, keep_alive) if self._spools else stats[mix[0].stream_index], mix

    def _distinct(self, indexes: list[int], keep_alive: Callable[[], object]) -> dict[int, int]:
        """The tracks that repeat no other, each with the sign under which it cancels none."""
        signs: dict[int, int] = {}
        for index in indexes:
            comparisons = {}
            for kept in signs:
                keep_alive()
                both_mono = {kept, index} <= self._mono
                comparisons[kept] = compare(self._spools[kept], self._spools[index], both_mono=both_mono)
            if not any(comparison.first_suffices for comparison in comparisons.values()):
                signs = {kept: sign for kept, sign in signs.items() if not comparisons[kept].second_suffices}
                signs[index] = next((-sign for kept, sign in signs.items() if comparisons[kept].opposed), 1)
        return signs

    def _write(self, mix: list[MixedTrack], keep_alive: Callable[[], object]) -> AudioStats:
        spools, writer = [self._spools[track.stream_index] for track in mix], PcmWriter(self._pcm)
        for spool in spools:
            spool.seek(0)
        while any(seconds := [spool.read(SAMPLE_RATE_HZ * BYTES_PER_SAMPLE) for spool in spools]):
            writer.write(mixed([np.frombuffer(data, np.int16) for data in seconds], mix))
            keep_alive()
        return writer.stats(mix[0].stream_index)
