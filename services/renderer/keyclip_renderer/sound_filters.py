"""Measures and limits sound with FFmpeg's filters. A block is samples x channels, with full scale at 1."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import NamedTuple, cast

import av
import av.filter
import numpy as np

from keyclip.arrays import Floats
from keyclip.media.audio_to_pcm import PcmFormat

SOUND = PcmFormat(48_000, 2)
CEILING_DB = -3
"""Of the limiter. AAC then adds up to 2 dB to a peak."""
SILENCE_LUFS = -70
_WINDOW_STEPS = 4
"""Momentary loudness is measured over this many steps of 0.1 s."""


class Loudness(NamedTuple):
    """By EBU R 128."""

    integrated_lufs: float
    spread_lu: float
    """Between its loud and its quiet moments. Hiss and hum have next to none."""
    peak_db: float


def amplitude(level_db: float) -> float:
    return math.pow(10, level_db / 20)


def as_frame(block: Floats, first_sample: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block.T, np.float32), "fltp", SOUND.layout)
    frame.sample_rate, frame.time_base, frame.pts = SOUND.rate_hz, Fraction(1, SOUND.rate_hz), first_sample
    return frame


def measure_loudness(blocks: Iterable[Floats]) -> Loudness:
    integrated_lufs, momentary_lufs, peak = float(SILENCE_LUFS), [], 0.0
    for frame in _filtered(blocks, ("ebur128", "metadata=1")):
        peak = max(peak, float(np.abs(frame.to_ndarray()).max()))
        if "lavfi.r128.I" in (measured := frame.metadata):
            integrated_lufs = float(measured["lavfi.r128.I"])
            momentary_lufs.append(float(measured["lavfi.r128.M"]))
    quiet_lufs, loud_lufs = np.percentile(np.fmax(momentary_lufs[_WINDOW_STEPS:] or [0], -120), [10, 90])
    return Loudness(integrated_lufs, float(loud_lufs - quiet_lufs), 20 * math.log10(peak + 1e-9))


def limited(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """With no peak above the ceiling, and no delay. It works at twice the rate, to catch peaks between samples."""
    filters = (
        ("aresample", str(2 * SOUND.rate_hz)),
        ("alimiter", f"limit={amplitude(CEILING_DB)}:level=0:latency=1"),
        ("aformat", f"sample_fmts=fltp:sample_rates={SOUND.rate_hz}"),
    )
    return (np.asarray(frame.to_ndarray(), np.float32).T for frame in _filtered(blocks, *filters))


def _filtered(blocks: Iterable[Floats], *filters: tuple[str, str]) -> Iterator[av.AudioFrame]:
    graph, done = av.filter.Graph(), 0
    graph.threads = 1
    source = graph.add_abuffer(
        sample_rate=SOUND.rate_hz, format="fltp", layout=SOUND.layout, time_base=Fraction(1, SOUND.rate_hz)
    )
    graph.link_nodes(source, *(graph.add(*own) for own in filters), graph.add("abuffersink")).configure()
    for block in chain(blocks, [None]):
        graph.push(None if block is None else as_frame(block, done))
        done += 0 if block is None else len(block)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield cast(av.AudioFrame, graph.pull())
