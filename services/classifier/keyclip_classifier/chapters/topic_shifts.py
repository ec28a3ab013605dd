"""Rates how likely the topic is to change at each sentence, from what is said before it and after it."""

import json
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array

from keyclip.arrays import Floats, unit_rows
from keyclip.transcripts.discourse_cues import CLOSES_TOPIC, OPENS_TOPIC, STARTS_AFRESH, has_cue
from keyclip_classifier.recording import Recording

SHIPPED_WEIGHTS = Path(__file__).with_name("ami-topic-shifts.json")
WEIGHTS_FORMAT = 1
_BLOCK = 1024
_HASHED_TERMS = 1024


@dataclass(frozen=True)
class ShiftTuning:
    """The windows on either side of a sentence. All but the cues' stretch with the recording's `time_scale`.

    Attributes:
        windows_s: Those whose meanings, and whose words, are compared.
        cue_window_s: In which phrases such as "let's move on" count.
        content_windows_s: In which content, and words that are new, are summed.
        memory_s: A word is new if it was not said for this long.
        opening_s: A recording's opening remarks tend to end within this time. A short recording has none.
        usual_duration_s: The recording whose time scale is 1.
        time_scales: The least and the most.
    """

    windows_s: tuple[int, ...] = (30, 60, 120, 240)
    cue_window_s: float = 15
    content_windows_s: tuple[int, ...] = (30, 90)
    memory_s: float = 180
    opening_s: float = 120
    usual_duration_s: float = 1800
    time_scales: tuple[float, float] = (0.2, 2)


TUNING = ShiftTuning()


def time_scale(recording: Recording) -> float:
    """A recording that is four times as long has chapters that are twice as long."""
    spoken_s = recording.ends_s.max() - recording.starts_s[0]
    return float(np.clip(math.sqrt(spoken_s / TUNING.usual_duration_s), *TUNING.time_scales))


@cache
def shipped_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(SHIPPED_WEIGHTS.read_text())["weights"]
    return weights


def shift_log_odds(recording: Recording, weights: Mapping[str, float]) -> Floats:
    log_odds: Floats = np.sum([weights[name] * values for name, values in shift_columns(recording).items()], axis=0)
    return log_odds


def shift_columns(recording: Recording) -> dict[str, Floats]:
    """None depends on the sentence encoder's own axes, so the weights hold for any encoder."""
    starts_s, scale = recording.starts_s, time_scale(recording)
    columns: dict[str, Floats] = {
        "bias": np.ones(len(starts_s)),
        "opening": min(scale, 1) ** 2 * np.exp((starts_s[0] - starts_s) / (TUNING.opening_s * scale)),
    }
    for name, vectors in (("meaning", recording.topic_vectors.copy()), ("wording", _word_vectors(recording))):
        totals = np.cumsum(vectors, axis=0, out=vectors)
        for window_s in TUNING.windows_s:
            cosines = _cosines_across(totals, starts_s, window_s * scale)
            columns[f"same_{name}_{window_s}"] = cosines - np.quantile(cosines, 0.75)
    for name, cue in (("opens", OPENS_TOPIC), ("closes", CLOSES_TOPIC), ("afresh", STARTS_AFRESH)):
        sides = _sides(
            np.cumsum(has_cue(cue, recording.texts), dtype=float), starts_s, TUNING.cue_window_s * min(scale, 1)
        )
        columns[f"{name}_before"], columns[f"{name}_after"] = np.log1p(sides)
    for name, values in (("content", recording.content), ("new", recording.new_content(TUNING.memory_s * scale))):
        for window_s in TUNING.content_windows_s:
            usual = values.sum() / (recording.ends_s[-1] - starts_s[0] + 1) * window_s * scale + 1e-9
            sides = _sides(np.cumsum(values), starts_s, window_s * scale)
            columns[f"{name}_before_{window_s}"], columns[f"{name}_after_{window_s}"] = np.log(
                0.25 + 0.75 * np.array(sides) / usual
            )
    return columns


def _word_vectors(recording: Recording) -> Floats:
    """Each sentence's recurring words, hashed, with more weight for those that are rare here and in the language."""
    rows, columns, values, count = [], [], [], len(recording.texts)
    for number, terms in enumerate(recording.terms):
        for term, rarity in terms.items():
            if (sentences := recording.term_counts[term]) > 1:
                sign, column = divmod(zlib.crc32(term.encode()) % (2 * _HASHED_TERMS), _HASHED_TERMS)
                rows.append(number)
                columns.append(column)
                values.append((2 * sign - 1) * math.sqrt(rarity) * math.log1p(count / sentences / 10))
    vectors: Floats = coo_array((values, (rows, columns)), (count, _HASHED_TERMS), np.float32).toarray()
    return vectors


def _cosines_across(totals: Floats, starts_s: Floats, window_s: float) -> Floats:
    blocks = (_sides(totals, starts_s, window_s, slice(at, at + _BLOCK)) for at in range(0, len(starts_s), _BLOCK))
    return np.concatenate([(unit_rows(before) * unit_rows(after)).sum(axis=1) for before, after in blocks])


def _sides(totals: Floats, starts_s: Floats, window_s: float, own: slice = slice(None)) -> tuple[Floats, Floats]:
    """From running totals, the sums in the window before each sentence, and in the one that it begins."""

    def up_to(times_s: Floats) -> Floats:
        counts = np.searchsorted(starts_s, times_s)
        sums: Floats = (totals[counts - 1].T * (counts > 0)).T
        return sums

    here = up_to(starts_s[own])
    return here - up_to(starts_s[own] - window_s), up_to(starts_s[own] + window_s) - here
