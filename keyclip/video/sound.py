"""Writes a sound track as 16-bit PCM on the picture's clock."""

from contextlib import suppress
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from keyclip.stores import Writable
from keyclip.video.info import SAMPLE_RATE_HZ, Sound
from keyclip.video.packets import Packet

BYTES_PER_SAMPLE = 2
# Less than this between a frame's timestamp and its place is the container's rounding, not a gap.
_MAX_DRIFT_S = 0.04


class SoundFormat(NamedTuple):
    rate_hz: int
    channels: int

    @property
    def layout(self) -> str:
        return "mono" if self.channels == 1 else "stereo"


ANALYSED = SoundFormat(SAMPLE_RATE_HZ, 1)


class SoundWriter:
    """Feed it one track's packets. Sample zero is at `origin_s` on the file's clock; gaps become silence."""

    def __init__(self, file: Writable, origin_s: float, limit_s: float, wanted: SoundFormat = ANALYSED) -> None:
        self._wanted = wanted
        self._track: Any = None
        self._file, self._origin_s, self._limit_s = file, origin_s, limit_s
        self._resampler: av.AudioResampler | None = None
        self._layout: object = None
        self._fed_s = 0.0
        self._samples_to_drop = 0
        self._samples = self._total = 0
        self._lowest, self._highest = 32_767, -32_768

    def feed(self, packet: Packet) -> None:
        self._track = packet.stream
        self._decode(packet)

    def close(self) -> Sound | None:
        """None if nothing decoded."""
        if self._track is None:
            return None
        self._decode(None)  # Some decoders hold their last frames back.
        self._flush()
        if self._layout is None:
            return None
        if not self._samples:  # It all came before the picture.
            self._samples_to_drop = 0
            self._write(np.zeros(self._wanted.channels, np.int16))
        mean = self._total / self._samples
        peak = max(self._highest - mean, mean - self._lowest)
        return Sound(stream_index=self._track.index, samples=self._samples, mean=mean, peak=peak)

    def _decode(self, packet: Packet | None) -> None:
        # After an error, the next good frame's timestamp leaves silence here.
        with suppress(av.FFmpegError):
            for frame in self._track.decode(packet):
                self._feed_frame(frame)

    def _feed_frame(self, frame: av.AudioFrame) -> None:
        at_s = self._fed_s if frame.time is None else frame.time - self._origin_s
        if at_s > self._limit_s:
            return
        if self._layout is None or abs(at_s - self._fed_s) > _MAX_DRIFT_S:
            self._flush()
            self._move_to(at_s)
        layout = (frame.format.name, frame.layout.name, frame.sample_rate)
        if self._resampler is None or layout != self._layout:
            self._flush()
            rate_hz = self._wanted.rate_hz
            self._resampler = av.AudioResampler("s16", self._wanted.layout, rate_hz, frame_size=rate_hz)
            self._layout = layout
        self._fed_s += frame.samples / frame.sample_rate
        frame.pts = None
        for block in self._resampler.resample(frame):
            self._write(block.to_ndarray()[0])

    def _move_to(self, at_s: float) -> None:
        rate_hz, channels = self._wanted
        gap = round(at_s * rate_hz) * channels - self._samples
        self._samples_to_drop = max(-gap, 0)
        for done in range(0, gap, rate_hz):
            self._write(np.zeros(min(rate_hz, gap - done), np.int16))
        self._fed_s = at_s

    def _flush(self) -> None:
        resampler, self._resampler = self._resampler, None
        try:
            blocks = resampler.resample(None) if resampler else []
        except av.FFmpegError:  # It never took a frame.
            return
        for block in blocks:
            self._write(block.to_ndarray()[0])

    def _write(self, samples: NDArray[np.int16]) -> None:
        dropped = min(self._samples_to_drop, len(samples))
        self._samples_to_drop -= dropped
        if len(samples := samples[dropped:]):
            self._file.write(samples.tobytes())
            self._samples += len(samples)
            self._total += int(samples.sum(dtype=np.int64))
            self._lowest = min(self._lowest, int(samples.min()))
            self._highest = max(self._highest, int(samples.max()))
