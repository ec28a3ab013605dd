"""What can be found in a video: stretches of picture, sentences and written text, each with a vector."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.features import Features
from keyclip.schemas.match import Kind
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.transcript import Speech
from keyclip.transcripts.continuations import answered_until_s
from keyclip.word_rarity import term_weights

ENTRIES_VERSION = 1
"""Raise it whenever the same video would give other entries."""

EmbedSentences = Callable[[Sequence[str]], Floats]

# With fewer grey levels between its darkest and brightest parts, a picture is blank.
_LEAST_CONTRAST_LEVELS = 12
# The detector is often wrong below this.
_SURE_CONFIDENCE = 0.9


class Entry(NamedTuple):
    kind: Kind
    start_s: float
    end_s: float
    text: str
    """For what is seen, the kinds of object that the detector is sure of, with commas between them."""
    vector: Floats
    """Of unit length. The image-text model's for what is seen, and otherwise the text embedder's."""
    language: str = ""
    """Empty where it is not known."""


def entries_of(
    features: Features, speech: Speech | None, text_frames: Sequence[TextFrame], embed: EmbedSentences
) -> list[Entry]:
    written = [(frame.start_s, frame.end_s, frame.text) for frame in text_frames if frame.text]
    return [*_seen(features), *(said_entries(speech) if speech else ()), *text_entries(written, embed)]


def text_entries(written: Sequence[tuple[float, float, str]], embed: EmbedSentences) -> list[Entry]:
    """From the start, end and words of each slide, or of each caption that the user wrote."""
    vectors = embed([text for _, _, text in written])
    return [Entry("text", *timed, vector) for timed, vector in zip(written, vectors, strict=True)]


def _seen(features: Features) -> Iterator[Entry]:
    """Seconds that share a vector are one entry, so a still picture costs one however long it stays."""
    if not features.video.has_picture:
        return
    vectors = features.image_embedding
    is_shown = ~features.damaged & ((features.contrast >= _LEAST_CONTRAST_LEVELS) | (features.foreground >= 1))
    differs = (vectors[1:] != vectors[:-1]).any(axis=1) | (is_shown[1:] != is_shown[:-1])
    for start, end in pairwise([0, *(np.flatnonzero(differs) + 1).tolist(), len(vectors)]):
        if is_shown[start]:
            names = features.object_names[features.objects[start:end].max(axis=0) >= _SURE_CONFIDENCE]
            yield Entry("seen", start, min(end, features.video.duration_s), ", ".join(names), vectors[start])


def said_entries(speech: Speech) -> Iterator[Entry]:
    """A sentence's entry lasts to the end of its answer, though its text and its vector are its own."""
    sentences = speech.transcript.sentences
    texts = [sentence.text for sentence in sentences]
    languages = [sentence.language or speech.transcript.language or "" for sentence in sentences]
    times_s = np.array([(sentence.start_s, sentence.end_s) for sentence in sentences]).reshape(-1, 2).T
    content = np.array([sum(term_weights(*said).values()) for said in zip(texts, languages, strict=True)])
    ends_s = answered_until_s(texts, times_s, content)
    for sentence, end_s, vector, language in zip(sentences, ends_s, speech.embeddings, languages, strict=True):
        yield Entry("said", sentence.start_s, end_s, sentence.text, vector, language)
