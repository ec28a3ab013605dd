"""The 136 audio features, from pyAudioAnalysis, for any stretch of a file."""

import builtins
import importlib.util
from functools import cache
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np

from keyclip.arrays import Arrays, Floats
from keyclip.media.audio_to_pcm import BYTES_PER_SAMPLE
from keyclip.media.video_info import INT16_FULL_SCALE, SAMPLE_RATE_HZ, AudioStats
from keyclip.schemas import feature_columns

FRAMES_PER_S = 10
_FRAME_SAMPLES = SAMPLE_RATE_HZ // FRAMES_PER_S
# The change of spectral flux looks two frames back.
_LEAD_FRAMES = 2


def _import_if_needed(name: str, *arguments: Any) -> object:
    """The extractor's module also draws and filters, and imports for that take longer than all of a worker's others."""
    if name in ("matplotlib.pyplot", "scipy.signal", "tqdm"):
        return SimpleNamespace(pyplot=None, lfilter=None, tqdm=None)
    return builtins.__import__(name, *arguments)


def _load_extractor() -> Any:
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


_EXTRACTOR = _load_extractor()  # As a worker starts, so that no chunk waits for it.


def measure_audio(pcm: BinaryIO, audio: AudioStats | None, seconds: range) -> Arrays:
    """The features have a row per second, equal to a whole-file call's. A second without audio gets silence's."""
    rows = np.tile(_silent_row(), (len(seconds), 1))
    energy = np.zeros(len(seconds) * FRAMES_PER_S)
    first_frame = seconds.start * FRAMES_PER_S
    end_frame = min(seconds.stop * FRAMES_PER_S, audio.samples // _FRAME_SAMPLES if audio else 0)
    if audio is None or end_frame <= first_frame:
        return {"audio": rows, "frame_energy": energy}
    lead = min(_LEAD_FRAMES, first_frame)
    pcm.seek((first_frame - lead) * _FRAME_SAMPLES * BYTES_PER_SAMPLE)
    samples = np.frombuffer(pcm.read((end_frame - first_frame + lead) * _FRAME_SAMPLES * BYTES_PER_SAMPLE), np.int16)
    frames = _frame_features((samples - audio.mean) / (audio.peak / INT16_FULL_SCALE + 1e-10))[lead:]
    for row, start in enumerate(range(0, len(frames), FRAMES_PER_S)):
        rows[row] = _second(frames[start : start + FRAMES_PER_S])
    energy[: len(frames)] = frames[:, feature_columns.INDEX["energy_mean"]]
    return {"audio": rows, "frame_energy": energy}


def _frame_features(signal: Floats) -> Floats:
    by_feature, _ = _EXTRACTOR.feature_extraction(signal, SAMPLE_RATE_HZ, _FRAME_SAMPLES, _FRAME_SAMPLES)
    frames: Floats = np.nan_to_num(by_feature.T)
    return frames


def _second(frames: Floats) -> Floats:
    return np.concatenate([frames.mean(axis=0), frames.std(axis=0)])


@cache
def _silent_row() -> Floats:
    return _second(_frame_features(np.zeros(_FRAME_SAMPLES))).reshape(len(feature_columns.AUDIO))
