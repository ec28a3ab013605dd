"""Tells singing from speech, which the voice detector does not: a singer holds a note, and a speaker's pitch glides."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keyclip.arrays import Floats, unit_rows
from keyclip.media.video_info import SAMPLE_RATE_HZ, Span

_FRAME_SAMPLES = 1024
_HOP_SAMPLES = 512


@dataclass(frozen=True)
class SingingTuning:
    """A frame is held if its harmonics are still in their places a moment later.

    Attributes:
        band_hz: Where a voice's harmonics are clearest.
        envelope_bins: The spectrum's mean over this many bins is taken off, which leaves the harmonics.
        later_frames: The moment, in steps of 32 ms.
        held_cosine: From here, the two frames have the same pitch.
        sung_share: With this share of its louder frames held, a voice sings. Speakers stay under about 0.25.
    """

    band_hz: tuple[int, int] = (95, 1500)
    envelope_bins: int = 15
    later_frames: int = 4
    held_cosine: float = 0.6
    sung_share: float = 0.45


TUNING = SingingTuning()


def held_share(audio: Floats, voiced_s: list[Span]) -> float:
    """Of the louder half of the voiced frames, so that music under a narrator does not count."""
    starts = np.arange(0, len(audio) - _FRAME_SAMPLES - TUNING.later_frames * _HOP_SAMPLES, _HOP_SAMPLES)
    starts = starts[np.searchsorted(np.ravel(voiced_s), (starts + _FRAME_SAMPLES / 2) / SAMPLE_RATE_HZ) % 2 == 1]
    if not len(starts):
        return 0
    frames = sliding_window_view(audio, _FRAME_SAMPLES)
    now, later = (_spectra(frames[starts + step * _HOP_SAMPLES]) for step in (0, TUNING.later_frames))
    energy = np.square(now).sum(axis=1)
    cosines = (_harmonics(now) * _harmonics(later)).sum(axis=1)
    return float((cosines[energy >= np.median(energy)] > TUNING.held_cosine).mean())


def _spectra(frames: Floats) -> Floats:
    first, end = (hz * _FRAME_SAMPLES // SAMPLE_RATE_HZ for hz in TUNING.band_hz)
    spectra: Floats = np.abs(np.fft.rfft(frames * np.hanning(_FRAME_SAMPLES).astype(np.float32)))[:, first:end]
    return spectra


def _harmonics(spectra: Floats) -> Floats:
    roots, reach = np.sqrt(spectra), TUNING.envelope_bins // 2
    padded = np.pad(roots, [(0, 0), (reach, reach)], "symmetric")
    return unit_rows(roots - sliding_window_view(padded, TUNING.envelope_bins, axis=1).mean(axis=2))
