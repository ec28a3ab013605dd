"""Rates how much each sentence says, so that greetings and fillers are not chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.transcript import Speech, Transcript
from keyclip_speech.sentence_embeddings import SentenceEncoder

_FILLERS = (
    *("Hello everyone and welcome.", "Thank you for coming.", "Good afternoon, glad you could make it."),
    *("Okay, let's move on to the next thing.", "Um, you know, I mean, right.", "So anyway, where was I?"),
    *("Are there any questions so far?", "Does that make sense?", "Feel free to interrupt me."),
    *("Can everybody hear me at the back?", "Let me check my notes for a second.", "Sorry, bear with me."),
    *("That's all for today, thanks for listening.", "See you next time.", "Let's pause here for a few minutes."),
    *("I mentioned this earlier.", "We'll get to that in a minute.", "There is another point that I want to make."),
    *("I don't know, I think so.", "That's really interesting.", "Don't forget to like and subscribe."),
)


@dataclass(frozen=True)
class InformativenessTuning:
    """A sentence loses for being like a filler, and for being short.

    Attributes:
        nearest_fillers: Its cosines to this many of the nearest fillers are averaged.
        no_filler_cosine: Up to this mean, it loses nothing.
        filler_cosine: From this mean, it is a filler.
        filler_penalty: The share that a filler loses.
        statement_bytes: A shorter sentence, in UTF-8, loses in proportion.
    """

    nearest_fillers: int = 3
    no_filler_cosine: float = 0.17
    filler_cosine: float = 0.35
    filler_penalty: float = 0.9
    statement_bytes: int = 35


TUNING = InformativenessTuning()


def speech_of(transcript: Transcript, encoder: SentenceEncoder) -> Speech:
    texts = [sentence.text for sentence in transcript.sentences]
    embeddings = encoder(texts)
    return Speech(transcript, embeddings.astype(np.float16), rate_informativeness(texts, embeddings, encoder))


def rate_informativeness(texts: Sequence[str], embeddings: Floats, encoder: SentenceEncoder) -> Floats:
    """From 0 for a greeting, a filler or a few words, to 1 for a sentence that says something."""
    if not texts:
        return np.zeros(0)
    nearest = np.sort(embeddings @ encoder(_FILLERS).T, axis=1)[:, -TUNING.nearest_fillers :].mean(axis=1)
    penalty = np.interp(nearest, [TUNING.no_filler_cosine, TUNING.filler_cosine], [0, TUNING.filler_penalty])
    length = np.array([len(text.encode()) / TUNING.statement_bytes for text in texts]).clip(max=1)
    informativeness: Floats = (1 - penalty) * length
    return informativeness
