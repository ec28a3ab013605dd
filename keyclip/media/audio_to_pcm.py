"""Writes an audio track as 16-bit PCM on the picture's clock."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from keyclip.arrays import Floats
from keyclip.media.channel_polarity import channels_to_invert, invert
from keyclip.media.demuxer import Packet
from keyclip.media.pcm_mixing import PcmWriter
from keyclip.media.video_info import SAMPLE_RATE_HZ, AudioStats, Polarity
from keyclip.storage.blobs import Writable

BYTES_PER_SAMPLE = 2
# Less than this between a frame's timestamp and its place is the container's rounding, not a gap.
_MAX_DRIFT_S = 0.04


class PcmFormat(NamedTuple):
    rate_hz: int
    channels: int

    @property
    def layout(self) -> str:
        return "mono" if self.channels == 1 else "stereo"


ANALYSED = PcmFormat(SAMPLE_RATE_HZ, 1)


class AudioWriter:
    """Feed it one track's packets. Sample zero is at `origin_s` on the file's clock; gaps become silence.

    It follows `polarity`, whose times count from sample zero. Given none, it finds that out as it goes.
    """

    def __init__(
        self,
        file: Writable,
        origin_s: float,
        limit_s: float,
        wanted: PcmFormat = ANALYSED,
        polarity: list[Polarity] | None = None,
    ) -> None:
        self.polarity, self._measuring = polarity or [], polarity is None
        self.source_peak = 0.0
        """Of any channel before conversion, where 1 is full scale. Known only if it finds the polarity out."""
        self.past_limit = False
        self._wanted = wanted
        self._track: Any = None
        self._pcm, self._origin_s, self._limit_s = PcmWriter(file), origin_s, limit_s
        self._converters: _Converters | None = None
        self._layout: object = None
        self._fed_s = 0.0
        self._samples_to_drop = 0

    def feed(self, packet: Packet) -> None:
        self._track = packet.stream
        self._decode(packet)

    def close(self) -> AudioStats | None:
        """None if nothing decoded."""
        if self._track is None:
            return None
        self._decode(None)  # Some decoders hold their last frames back.
        self._flush()
        if self._layout is None:
            return None
        if not self._pcm.samples:  # It all came before the picture.
            self._pcm.write(np.zeros(self._wanted.channels, np.int16))
        return self._pcm.stats(self._track.index)

    def _decode(self, packet: Packet | None) -> None:
        # After an error, the next good frame's timestamp leaves silence here.
        with suppress(av.FFmpegError):
            for frame in self._track.decode(packet):
                self._feed_frame(frame)

    def _feed_frame(self, frame: av.AudioFrame) -> None:
        at_s = self._fed_s if frame.time is None else frame.time - self._origin_s
        if at_s > self._limit_s:
            self.past_limit = True
            return
        if self._layout is None or abs(at_s - self._fed_s) > _MAX_DRIFT_S:
            self._flush()
            self._move_to(at_s)
        layout = (frame.format.name, frame.layout.name, frame.sample_rate)
        if self._converters is None or layout != self._layout:
            self._flush()
            self._converters, self._layout = _Converters(frame.format, self._wanted), layout
        self._fed_s += frame.samples / frame.sample_rate
        frame.pts = None
        self._converters.waiting.write(frame)
        if self._converters.waiting.samples >= frame.sample_rate:
            self._convert_waiting(self._converters)

    def _convert_waiting(self, converters: _Converters) -> None:
        if (frame := converters.waiting.read()) is None:
            return
        frame.pts = None
        if self._measuring or self.polarity:
            (floats,) = converters.to_floats.resample(frame)
            channels, rate_hz = frame.layout.nb_channels, frame.sample_rate
            plane: Any = floats.planes[0]  # Its stubs do not say that it is a buffer.
            block = np.frombuffer(plane, np.float32, frame.samples * channels).reshape(-1, channels)
            start_s = self._fed_s - frame.samples / rate_hz
            if self._measuring:
                self._measure(block, start_s, rate_hz)
            if invert(block, start_s, rate_hz, self.polarity):
                (frame,) = converters.from_floats.resample(floats)
        for converted in converters.to_wanted.resample(frame):
            self._write(converted.to_ndarray()[0])

    def _measure(self, block: Floats, start_s: float, rate_hz: int) -> None:
        # A track is 16-bit by the time that it is mixed, so it cannot pass full scale.
        self.source_peak = min(max(self.source_peak, float(block.max()), -float(block.min())), 1)
        before = self.polarity[-1] if self.polarity else Polarity(-math.inf, ())
        if (
            start_s > before.from_s
            and (inverted := channels_to_invert(block, rate_hz, before.inverted)) != before.inverted
        ):
            self.polarity.append(Polarity(start_s, inverted))

    def _move_to(self, at_s: float) -> None:
        rate_hz, channels = self._wanted
        gap = round(at_s * rate_hz) * channels - self._pcm.samples
        self._samples_to_drop = max(-gap, 0)
        for done in range(0, gap, rate_hz):
            self._write(np.zeros(min(rate_hz, gap - done), np.int16))
        self._fed_s = at_s

    def _flush(self) -> None:
        converters, self._converters = self._converters, None
        if converters is None:
            return
        with suppress(av.FFmpegError):  # They cannot convert this layout.
            self._convert_waiting(converters)
            for block in converters.to_wanted.resample(None):
                self._write(block.to_ndarray()[0])

    def _write(self, samples: NDArray[np.int16]) -> None:
        dropped = min(self._samples_to_drop, len(samples))
        self._samples_to_drop -= dropped
        if len(samples := samples[dropped:]):
            self._pcm.write(samples)


class _Converters:
    """For an unbroken run of frames of one format, which wait until there is a second of them."""

    def __init__(self, source: av.AudioFormat, wanted: PcmFormat) -> None:
        self.waiting = av.AudioFifo()
        self.to_floats, self.from_floats = av.AudioResampler("flt"), av.AudioResampler(source)
        self.to_wanted = av.AudioResampler("s16", wanted.layout, wanted.rate_hz, frame_size=wanted.rate_hz)
