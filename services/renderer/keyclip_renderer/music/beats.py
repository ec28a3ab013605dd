"""Finds a track's beats: its tempo by autocorrelation of its onsets, and then the best chain of them at that tempo."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keyclip.arrays import Floats
from keyclip.media.video_info import SAMPLE_RATE_HZ

_FRAMES_PER_S = 100
_WINDOW_SAMPLES = 512
_FRAMES_AT_ONCE = 4096


@dataclass(frozen=True)
class BeatTuning:
    """What counts as a pulse.

    Attributes:
        bands: The spectrum is summed into this many, evenly in pitch, so that a bass drum counts as a cymbal does.
        compression: How strongly the logarithm lifts quiet bands.
        periods_s: The shortest and the longest time from beat to beat.
        usual_period_s: Of multiples of one tempo, the nearest to this is preferred.
        least_correlation: Of the onsets with those a beat later. A track with less has no pulse.
        least_onset: Nor has one whose strongest onsets are weaker, as a held chord's are.
        tightness: The cost of a beat that comes early or late.
    """

    bands: int = 24
    compression: float = 3
    periods_s: tuple[float, float] = (0.3, 1.2)
    usual_period_s: float = 0.5
    least_correlation: float = 0.15
    least_onset: float = 0.03
    tightness: float = 100


TUNING = BeatTuning()


def find_beats_s(mono: Floats) -> list[float]:
    """`mono` is at 16 kHz."""
    onsets = _onset_strength(mono / max(np.abs(mono).max(), 1e-9))
    if np.percentile(onsets, 99) < TUNING.least_onset:
        return []
    onsets = (onsets - onsets.mean()) / onsets.std()
    period = _period_frames(onsets)
    return [frame / _FRAMES_PER_S for frame in _best_chain(onsets, period)] if period else []


def _onset_strength(mono: Floats) -> Floats:
    """For each frame, how much louder its bands are than in the one before."""
    padded = np.pad(mono, (_WINDOW_SAMPLES * 3 // 4, _WINDOW_SAMPLES))
    frames = sliding_window_view(padded, _WINDOW_SAMPLES)[:: SAMPLE_RATE_HZ // _FRAMES_PER_S]
    band_starts = np.unique(np.geomspace(1, _WINDOW_SAMPLES // 2, TUNING.bands, endpoint=False).astype(int))
    spectra = (
        np.abs(np.fft.rfft(frames[start : start + _FRAMES_AT_ONCE] * np.hanning(_WINDOW_SAMPLES)))
        for start in range(0, len(frames), _FRAMES_AT_ONCE)
    )
    bands = np.concatenate([np.add.reduceat(spectrum, band_starts, axis=1) for spectrum in spectra])
    levels = np.log1p(TUNING.compression * bands / bands.mean(axis=0).clip(min=bands.mean() + 1e-9))
    strength: Floats = np.diff(levels, axis=0, prepend=levels[:1]).clip(min=0).mean(axis=1)
    return strength


def _period_frames(onsets: Floats) -> int | None:
    lags = np.arange(*(round(period_s * _FRAMES_PER_S) for period_s in TUNING.periods_s))
    if len(onsets) < 2 * lags[-1]:
        return None
    smooth = np.convolve(onsets, np.hanning(5), "same")  # A period is seldom a whole number of frames.
    correlations = np.array([smooth[lag:] @ smooth[:-lag] for lag in lags]) / (smooth @ smooth)
    best = (correlations * np.exp(-(np.log2(lags / _FRAMES_PER_S / TUNING.usual_period_s) ** 2) / 2)).argmax()
    return int(lags[best]) if correlations[best] >= TUNING.least_correlation else None


def _best_chain(onsets: Floats, period: int) -> list[int]:
    """By dynamic programming, after Ellis (2007): strong onsets that lie about a period apart."""
    gaps = np.arange(period // 2, 2 * period)
    costs = TUNING.tightness * np.log(gaps / period) ** 2
    totals, previous = onsets.copy(), np.full(len(onsets), -1)
    for frame in range(gaps[0], len(onsets)):
        reached = gaps[gaps <= frame]
        offers = totals[frame - reached] - costs[: len(reached)]
        if offers[best := offers.argmax()] > 0:
            totals[frame] += offers[best]
            previous[frame] = frame - reached[best]
    chain = [int(totals.argmax())]
    while previous[chain[-1]] >= 0:
        chain.append(int(previous[chain[-1]]))
    return chain[::-1]
