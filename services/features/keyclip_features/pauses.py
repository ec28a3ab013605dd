"""Finds pauses in the audio, and the quiet places at which it is split to be transcribed."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from keyclip.arrays import Floats, runs
from keyclip_features.audio import FRAMES_PER_S


@dataclass(frozen=True)
class PauseDetectionTuning:
    """What counts as a pause, and where speech is split. A frame is 0.1 s.

    Attributes:
        depth_db: How far a pause lies below the loudest frame near it.
        context_s: The stretch in which that frame is sought.
        shortest_frames: A shorter dip is no pause.
        split_every_s: The usual length of a segment that is transcribed as one task.
        split_reach_s: How far a split moves, either way, to the quietest place.
        split_smoothing_frames: The length of that place.
        shortest_last_segment_s: No split leaves less than this at the end.
    """

    depth_db: float = 22
    context_s: int = 6
    shortest_frames: int = 3
    split_every_s: int = 150
    split_reach_s: int = 15
    split_smoothing_frames: int = 5
    shortest_last_segment_s: int = 30


TUNING = PauseDetectionTuning()


def find_pauses(frame_energy: Floats) -> Floats:
    """Start and end, in seconds, of each stretch that is much quieter than the seconds around it."""
    nearby = maximum_filter1d(frame_energy, TUNING.context_s * FRAMES_PER_S)
    quiet = np.array(runs(frame_energy < nearby * 10 ** (-TUNING.depth_db / 10))).reshape(-1, 2)
    pauses_s: Floats = quiet[quiet[:, 1] - quiet[:, 0] >= TUNING.shortest_frames] / FRAMES_PER_S
    return pauses_s


def quiet_places(frame_energy: Floats) -> list[float]:
    """Zero, and then every few minutes the middle of the quietest stretch nearby."""
    energy = uniform_filter1d(frame_energy, TUNING.split_smoothing_frames)
    every, reach = TUNING.split_every_s * FRAMES_PER_S, TUNING.split_reach_s * FRAMES_PER_S
    firsts = range(every - reach, len(energy) - TUNING.shortest_last_segment_s * FRAMES_PER_S - 2 * reach, every)
    return [0, *((first + int(energy[first : first + 2 * reach].argmin()) + 0.5) / FRAMES_PER_S for first in firsts)]
