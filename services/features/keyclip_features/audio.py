"""The 136 audio features, from pyAudioAnalysis, for any stretch of a file."""

import builtins
import importlib.util
from functools import cache
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from keyclip.arrays import Arrays, Floats, runs
from keyclip.media.pcm_writer import BYTES_PER_SAMPLE
from keyclip.media.video_info import SAMPLE_RATE_HZ, Sound
from keyclip.schemas import feature_columns

_FRAMES_PER_S = 10
_FRAME_SAMPLES = SAMPLE_RATE_HZ // _FRAMES_PER_S
# The change of spectral flux looks two frames back.
_LEAD_FRAMES = 2
_FULL_SCALE = 32_768

_PAUSE_DEPTH_DB = 22
_PAUSE_CONTEXT_S = 6
_SHORTEST_PAUSE_FRAMES = 3
_SPLIT_EVERY_S, _SPLIT_REACH_S = 150, 15


@cache
def short_term_module() -> Any:
    """A private copy of pyAudioAnalysis's extractor, so that our changes to it reach no other user."""
    spec = importlib.util.find_spec("pyAudioAnalysis.ShortTermFeatures")
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(name="pyAudioAnalysis")
    module: Any = importlib.util.module_from_spec(spec)
    module.__builtins__ = vars(builtins) | {"__import__": _import_if_needed}
    spec.loader.exec_module(module)
    # It would normalise each chunk by the chunk's own mean and peak.
    module.dc_normalize = lambda signal: signal
    # It would rebuild this table for every frame, which is half its running time.
    module.chroma_features_init = cache(module.chroma_features_init)
    return module


def _import_if_needed(name: str, *arguments: Any) -> Any:
    """The extractor never calls these, and importing them would add over half a second to each start."""
    if name in ("matplotlib.pyplot", "scipy.signal", "tqdm"):
        return SimpleNamespace(pyplot=None, lfilter=None, tqdm=None)
    return __import__(name, *arguments)


def measure_sound(pcm: BinaryIO, sound: Sound | None, seconds: range) -> Arrays:
    """`audio` has a row per second, equal to a whole-file call's. A second without sound gets that of silence."""
    rows = np.tile(_silent_row(), (len(seconds), 1))
    energy = np.zeros(len(seconds) * _FRAMES_PER_S)
    first_frame = seconds.start * _FRAMES_PER_S
    end_frame = min(seconds.stop * _FRAMES_PER_S, sound.samples // _FRAME_SAMPLES if sound else 0)
    if sound is None or end_frame <= first_frame:
        return {"audio": rows, "frame_energy": energy}
    lead = min(_LEAD_FRAMES, first_frame)
    pcm.seek((first_frame - lead) * _FRAME_SAMPLES * BYTES_PER_SAMPLE)
    samples = np.frombuffer(pcm.read((end_frame - first_frame + lead) * _FRAME_SAMPLES * BYTES_PER_SAMPLE), np.int16)
    frames = _frame_features((samples - sound.mean) / (sound.peak / _FULL_SCALE + 1e-10))[lead:]
    for row, start in enumerate(range(0, len(frames), _FRAMES_PER_S)):
        rows[row] = _second(frames[start : start + _FRAMES_PER_S])
    energy[: len(frames)] = frames[:, feature_columns.INDEX["energy_mean"]]
    return {"audio": rows, "frame_energy": energy}


def find_pauses(frame_energy: Floats) -> Floats:
    """Start and end, in seconds, of each stretch that is much quieter than the seconds around it."""
    nearby = maximum_filter1d(frame_energy, _PAUSE_CONTEXT_S * _FRAMES_PER_S)
    quiet = np.array(runs(frame_energy < nearby * 10 ** (-_PAUSE_DEPTH_DB / 10))).reshape(-1, 2)
    pauses_s: Floats = quiet[quiet[:, 1] - quiet[:, 0] >= _SHORTEST_PAUSE_FRAMES] / _FRAMES_PER_S
    return pauses_s


def quiet_places(frame_energy: Floats) -> list[float]:
    """Zero, and then every few minutes the middle of the quietest half second nearby."""
    energy = uniform_filter1d(frame_energy, _FRAMES_PER_S // 2)
    every, reach = _SPLIT_EVERY_S * _FRAMES_PER_S, _SPLIT_REACH_S * _FRAMES_PER_S
    firsts = range(every - reach, len(energy) - 4 * reach, every)
    return [0, *((first + int(energy[first : first + 2 * reach].argmin()) + 0.5) / _FRAMES_PER_S for first in firsts)]


def _frame_features(signal: Floats) -> Floats:
    by_feature, _ = short_term_module().feature_extraction(signal, SAMPLE_RATE_HZ, _FRAME_SAMPLES, _FRAME_SAMPLES)
    frames: Floats = np.nan_to_num(by_feature.T)
    return frames


def _second(frames: Floats) -> Floats:
    return np.concatenate([frames.mean(axis=0), frames.std(axis=0)])


@cache
def _silent_row() -> Floats:
    return _second(_frame_features(np.zeros(_FRAME_SAMPLES))).reshape(len(feature_columns.AUDIO))
