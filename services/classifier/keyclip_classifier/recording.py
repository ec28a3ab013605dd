"""The sentences and slides of several videos on one timeline, as if they had been recorded in one piece."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.transcript import Speech
from keyclip.word_rarity import term_weights
from keyclip_classifier.time_series import smooth


class RecordingPart(NamedTuple):
    video: int
    duration_s: float
    speech: Speech | None = None
    text_frames: Sequence[TextFrame] = ()


class Recording:
    """Sentences are numbered from 0, through all the parts. All times are on the joint timeline."""

    def __init__(self, parts: Sequence[RecordingPart]) -> None:
        self.parts = parts
        *self.offsets_s, self.duration_s = np.cumsum([0, *(part.duration_s for part in parts)]).tolist()
        self._offset_by_video_s: dict[int, float] = dict(
            zip((part.video for part in parts), self.offsets_s, strict=True)
        )
        self.texts: list[str] = []
        self.languages: list[str | None] = []
        self.slides: list[TextFrame] = []
        times_s, speeches = [], []
        for part, offset_s in zip(parts, self.offsets_s, strict=True):
            if part.speech and (sentences := part.speech.transcript.sentences):
                speeches.append(part.speech)
                self.texts += (sentence.text for sentence in sentences)
                self.languages += (sentence.language or part.speech.transcript.language for sentence in sentences)
                times_s += [(offset_s + sentence.start_s, offset_s + sentence.end_s) for sentence in sentences]
            self.slides += (
                frame.model_copy(update={"start_s": offset_s + frame.start_s, "end_s": offset_s + frame.end_s})
                for frame in part.text_frames
                if frame.kind == "slide"
            )
        self.starts_s, self.ends_s = np.array(times_s, float).reshape(-1, 2).T
        self.embeddings: Floats = np.concatenate(
            [speech.embeddings for speech in speeches] or [np.zeros((0, 1))], dtype=np.float32
        )
        self.informativeness: Floats = np.concatenate([np.zeros(0), *(speech.informativeness for speech in speeches)])

    @cached_property
    def language(self) -> str | None:
        """That of most sentences."""
        return Counter(self.languages).most_common(1)[0][0] if self.languages else None

    @cached_property
    def terms(self) -> list[dict[str, float]]:
        """Each sentence's words that say anything, with their rarity in the language."""
        return [term_weights(text, language) for text, language in zip(self.texts, self.languages, strict=True)]

    @cached_property
    def term_counts(self) -> Counter[str]:
        """In how many sentences each occurs."""
        return Counter(term for terms in self.terms for term in terms)

    @cached_property
    def content(self) -> Floats:
        """For each sentence, the sum of its words' rarities."""
        return np.array([sum(terms.values()) for terms in self.terms], float)

    @cached_property
    def topic_vectors(self) -> Floats:
        """The embeddings less what all have in common, and longer for sentences with more content."""
        weights = np.sqrt(self.content, dtype=np.float32)
        vectors: Floats = self.embeddings - weights @ self.embeddings / max(float(weights.sum()), 1e-9)
        vectors *= weights[:, None]
        return vectors

    def new_content(self, memory_s: float) -> Floats:
        """For each sentence, the content of its words that were not said in this time before it."""
        new, last_said_s = np.zeros(len(self.texts)), dict[str, float]()
        for number, (terms, start_s) in enumerate(zip(self.terms, self.starts_s.tolist(), strict=True)):
            new[number] = sum(
                rarity for term, rarity in terms.items() if start_s - last_said_s.get(term, -np.inf) > memory_s
            )
            last_said_s |= dict.fromkeys(terms, start_s)
        return new

    def sentences_in(self, start_s: float, end_s: float) -> slice:
        """Those that start in this stretch."""
        return slice(*np.searchsorted(self.starts_s, [start_s, end_s]).tolist())

    def time_s(self, video: int, own_time_s: float) -> float:
        """From a video's own timeline."""
        return self._offset_by_video_s[video] + own_time_s

    def locate(self, time_s: float) -> tuple[RecordingPart, float]:
        """The part that is playing, and the time on its own timeline."""
        index = bisect_right(self.offsets_s, time_s + 1e-6) - 1
        return self.parts[index], max(time_s - self.offsets_s[index], 0)


def local_mean(values: Floats, times_s: Floats, sigma_s: float, weights: Floats | None = None) -> Floats:
    """At each of these times, the mean of the values around it."""
    seconds, weights = times_s.astype(int), np.ones(len(values)) if weights is None else weights
    sums, totals = (smooth(np.bincount(seconds, own).astype(float), sigma_s) for own in (values * weights, weights))
    means: Floats = (sums / (totals + 1e-9))[seconds]
    return means
