"""Tells from their audio whether one track repeats another: as a copy, in another codec, or as part of a mix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from keyclip.arrays import Floats
from keyclip.media.audio_to_pcm import BYTES_PER_SAMPLE

# At 16 kHz: excerpts of 2 s, delays of up to 0.5 s, and spectrogram cells of 0.25 s by 125 Hz.
_EXCERPT_SAMPLES, _LONGEST_DELAY_SAMPLES = 32_768, 8192
_FFT_SAMPLES, _FFTS_PER_CELL, _BINS_PER_CELL = 512, 8, 4
_MOST_EXCERPTS = 900


@dataclass(frozen=True)
class DuplicateThresholds:
    """When one track counts as a repeat of another.

    Attributes:
        significant_peak: Tracks share audio if their cross-correlation peaks this many deviations above chance.
        heard_gain: A track is heard in another from this gain up. Less is a microphone picking up a loudspeaker or a
            neighbour.
        same_correlation: From here up, two tracks are one programme.
        opposed_correlation: Below this, one of two tracks is inverted.
        audible_power: A cell counts from this share of the power of its track's strongest.
        missing_power: A cell is missing from the other track if that has under this share of the power expected there.
        most_missing: A track contains another if it misses less than this share of its cells.
        clearly_more_missing: Of two tracks that contain each other, the first is used unless it misses this much more
            than the second.
    """

    significant_peak: float = 8
    heard_gain: float = 0.3
    same_correlation: float = 0.9
    opposed_correlation: float = -0.05
    audible_power: float = 1e-4
    missing_power: float = 0.5
    most_missing: float = 0.05
    clearly_more_missing: float = 0.005


THRESHOLDS = DuplicateThresholds()


class Comparison(NamedTuple):
    first_suffices: bool = False
    second_suffices: bool = False
    opposed: bool = False
    """What they share has opposite polarity, and would cancel out in their sum."""


def compare(first: BinaryIO, second: BinaryIO, *, both_mono: bool) -> Comparison:
    """Of two tracks as 16-bit mono on one clock. At most one of them suffices."""
    delay, peak_deviations = _delay(first, second)
    products = sum((pair @ pair.T for pair in _excerpts(first, second, delay)), np.eye(2))
    shared, energies = abs(products[0, 1]), products.diagonal()
    correlation = products[0, 1] / np.sqrt(energies.prod())
    same = abs(correlation) >= THRESHOLDS.same_correlation
    if not same and peak_deviations < THRESHOLDS.significant_peak:
        return Comparison()

    # Index 0 is about the second track within the first, and index 1 the reverse.
    gains = shared / energies[::-1]
    missing = _missing_shares(first, second, delay, gains)
    heard = gains >= THRESHOLDS.heard_gain
    contains = (heard | same) & (missing < THRESHOLDS.most_missing)
    if contains.all():
        fuller = missing[0] - missing[1] > THRESHOLDS.clearly_more_missing
        as_full = abs(missing[0] - missing[1]) <= THRESHOLDS.clearly_more_missing
        louder = not heard[0] if same else energies[1] > energies[0]
        use_second = bool(fuller or (as_full and louder))
        return Comparison(not use_second, use_second)
    if contains.any():
        return Comparison(bool(contains[0]), bool(contains[1]))
    # Each has audio of its own over a common bed: two versions of a programme, unless they are two microphones.
    if same or (heard.all() and not both_mono):
        return Comparison(first_suffices=True)
    return Comparison(opposed=bool(correlation < THRESHOLDS.opposed_correlation))


def _delay(first: BinaryIO, second: BinaryIO) -> tuple[int, float]:
    """By how many samples the second lags, and how far that peak of their cross-correlation stands above chance."""
    window, bins = np.hanning(_EXCERPT_SAMPLES), _EXCERPT_SAMPLES // 2 + 1
    cross, powers = np.zeros(bins, complex), np.ones((2, bins))
    for pair in _excerpts(first, second, 0):
        spectra = np.fft.rfft(pair * window)
        cross += spectra[0].conj() * spectra[1]
        powers += np.abs(spectra) ** 2
    # With all frequencies weighed alike, the peak is sharp whatever the audio.
    delays = np.arange(-_LONGEST_DELAY_SAMPLES, _LONGEST_DELAY_SAMPLES + 1)
    correlation = np.abs(np.fft.irfft(cross / np.sqrt(powers.prod(axis=0)))[delays])
    if not correlation.any():
        return 0, 0
    return int(delays[correlation.argmax()]), float(correlation.max() / np.sqrt(np.mean(correlation**2)))


def _missing_shares(first: BinaryIO, second: BinaryIO, delay: int, gains: Floats) -> Floats:
    """The share of the second's spectrogram that the first lacks, given its gain there, and then the reverse."""
    powers = np.concatenate([_cell_powers(pair) for pair in _excerpts(first, second, delay)], axis=1)
    others = powers[::-1]
    audible = others >= THRESHOLDS.audible_power * others.max(axis=1, keepdims=True)
    missing = powers < THRESHOLDS.missing_power * gains[:, None] ** 2 * others
    shares: Floats = (missing & audible).sum(axis=1) / audible.sum(axis=1)
    return shares


def _cell_powers(pair: Floats) -> Floats:
    spectra = np.fft.rfft(pair.reshape(2, -1, _FFTS_PER_CELL, _FFT_SAMPLES) * np.hanning(_FFT_SAMPLES))[..., 1:]
    powers: Floats = (np.abs(spectra) ** 2).sum(axis=2).reshape(2, -1, _BINS_PER_CELL).sum(axis=2)
    return powers


def _excerpts(first: BinaryIO, second: BinaryIO, delay: int) -> Iterator[Floats]:
    """2 x samples, from the whole of both tracks, or from even places if they are long."""
    samples = max(pcm.seek(0, 2) for pcm in (first, second)) // BYTES_PER_SAMPLE
    for start in range(0, samples, max(_EXCERPT_SAMPLES, samples // _MOST_EXCERPTS)):
        pair = np.zeros((2, _EXCERPT_SAMPLES))
        for row, pcm, skipped in zip(pair, (first, second), (max(-delay, 0), max(delay, 0)), strict=True):
            pcm.seek((start + skipped) * BYTES_PER_SAMPLE)
            if data := pcm.read(_EXCERPT_SAMPLES * BYTES_PER_SAMPLE):
                excerpt = np.frombuffer(data, np.int16)
                row[: len(excerpt)] = excerpt - excerpt.mean()
        yield pair
