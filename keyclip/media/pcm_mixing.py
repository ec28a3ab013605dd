"""Sums and writes 16-bit samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keyclip.media.video_info import AudioStats, MixedTrack
from keyclip.storage.blobs import Writable


def mixed(blocks: Sequence[NDArray[np.int16]], mix: Sequence[MixedTrack]) -> NDArray[np.int16]:
    """The sum of one block from each track. They start together."""
    total = np.zeros(max(block.shape for block in blocks), np.float32)
    for block, track in zip(blocks, mix, strict=True):
        total[: len(block)] += block * np.float32(track.gain)
    return total.round().clip(-32_768, 32_767).astype(np.int16)


class PcmWriter:
    """Keeps the statistics of what it writes."""

    def __init__(self, file: Writable) -> None:
        self._file = file
        self.samples = self._total = 0
        self._lowest, self._highest = 32_767, -32_768

    def write(self, samples: NDArray[np.int16]) -> None:
        self._file.write(samples.tobytes())
        self.samples += len(samples)
        self._total += int(samples.sum(dtype=np.int64))
        self._lowest = min(self._lowest, int(samples.min()))
        self._highest = max(self._highest, int(samples.max()))

    def stats(self, stream_index: int) -> AudioStats:
        mean = self._total / self.samples
        peak = max(self._highest - mean, mean - self._lowest)
        return AudioStats(stream_index=stream_index, samples=self.samples, mean=mean, peak=peak)
