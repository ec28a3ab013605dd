"""Inverts the channels that would cancel the others out in a downmix, as one wrongly wired cable makes them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats
from keyclip.media.video_info import Polarity


@dataclass(frozen=True)
class PolarityTuning:
    """When channels are inverted.

    Attributes:
        gain_to_begin: Inverting begins where it makes the channels' sum this many times as strong, in power.
        gain_to_go_on: It lasts while it gains this much.
        measured_rate_hz: Differences between samples at this rate stress speech over wind and rumble, whose phase is
            anyone's guess.
        silent_power: A quieter block changes nothing.
        shortest_measured_s: Nor does a shorter one.
        crossfade_s: The length of a change. A sudden one would click.
    """

    gain_to_begin: float = 6
    gain_to_go_on: float = 2
    measured_rate_hz: int = 4000
    silent_power: float = 1e-8
    shortest_measured_s: float = 0.2
    crossfade_s: float = 0.01


TUNING = PolarityTuning()


def channels_to_invert(block: Floats, rate_hz: int, inverted: tuple[int, ...]) -> tuple[int, ...]:
    """For about a second of samples x channels. `inverted` is the answer for the second before it."""
    if len(block) < TUNING.shortest_measured_s * rate_hz:
        return inverted
    steps = np.diff(block[:: max(rate_hz // TUNING.measured_rate_hz, 1)], axis=0).astype(np.float64)
    covariance = steps.T @ steps / max(len(steps), 1)
    if not TUNING.silent_power < covariance.trace() < np.inf:
        return inverted

    def power_of_sum(channels: tuple[int, ...]) -> float:
        signs = _signs(channels, len(covariance))
        return float(signs @ covariance @ signs)

    if inverted and power_of_sum(inverted) > TUNING.gain_to_go_on * power_of_sum(()):
        return inverted
    opposed = covariance[covariance.diagonal().argmax()] < 0
    # Either side will do. Always leaving the first channel alone gives the same answer each time.
    best = tuple(np.flatnonzero(opposed != opposed[0]).tolist())
    return best if power_of_sum(best) > TUNING.gain_to_begin * power_of_sum(()) else ()


def invert(block: Floats, start_s: float, rate_hz: int, changes: Sequence[Polarity]) -> bool:
    """Apply a track's changes of polarity to samples x channels, in place. False if none bears on them."""
    samples, channels = block.shape
    first = bisect_right(changes, start_s - TUNING.crossfade_s, key=lambda change: change.from_s)
    last = bisect_right(changes, start_s + samples / rate_hz, key=lambda change: change.from_s)
    before = changes[first - 1].inverted if first else ()
    if not before and first == last:
        return False
    times_s = start_s + np.arange(samples)[:, None] / rate_hz
    gains = _signs(before, channels)
    for change in changes[first:last]:
        progress = ((times_s - change.from_s) / TUNING.crossfade_s).clip(0, 1)
        gains = gains + progress * (_signs(change.inverted, channels) - gains)
    block *= gains
    return True


def _signs(inverted: tuple[int, ...], channels: int) -> Floats:
    return np.array([-1.0 if channel in inverted else 1.0 for channel in range(channels)])
