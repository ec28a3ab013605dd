"""Talks with planted topics. Their embeddings are made from their words, so that unit tests need no model."""

import random
import zlib

import numpy as np

from keyclip.arrays import unit_rows
from keyclip.options import Options
from keyclip.schemas.transcript import Sentence, Speech, Transcript
from keyclip.word_rarity import term_weights
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.summary_builder import build_summary
from tests.support.scored_videos import scored

TERMS = {
    "volcano": ["volcanic eruption", "lava flow", "magma chamber", "ash cloud"],
    "bread": ["bread dough", "wheat flour", "yeast culture", "oven temperature"],
    "bank": ["interest rate", "mortgage payment", "central bank", "inflation target"],
    "football": ["football league", "penalty kick", "goalkeeper", "transfer fee"],
}
_FRAMES = ["The {} depends on the {} in most places.", "A {} can change the {} within a day.", "Each {} has its {}."]
SENTENCE_S = 5


def on_topic(topic, count, seed=0):
    """The topic's first term is in every second sentence."""
    rng, (main, *others) = random.Random(seed), TERMS[topic]
    return [
        rng.choice(_FRAMES).format(*([main, rng.choice(others)] if number % 2 else rng.sample(others, 2)))
        for number in range(count)
    ]


def embedded(texts, language="en"):
    def vector(term):
        return np.random.default_rng(zlib.crc32(term.encode())).normal(size=64)

    rows = [vector("") / 4 + sum(vector(term) for term in term_weights(text, language)) for text in texts]
    return unit_rows(np.array(rows))


def speech_of(said, language="en"):
    """From sentences, or from texts that follow each other at an even pace."""
    sentences = [
        Sentence(start_s=number * SENTENCE_S, end_s=(number + 1) * SENTENCE_S - 0.4, text=own)
        if isinstance(own, str)
        else own
        for number, own in enumerate(said)
    ]
    texts = [sentence.text for sentence in sentences]
    informativeness = np.array([min(sum(term_weights(text, language).values()), 1) for text in texts], float)
    return Speech(Transcript(language=language, sentences=sentences), embedded(texts, language), informativeness)


def summary_of(*talks, slides=(), language="en", **options):
    """Each talk is a video with a blank picture. `slides` are the first's."""
    videos = []
    for index, said in enumerate(talks):
        speech = speech_of(said, language) if said else None
        duration_s = round(max(own.end_s for own in (speech.transcript.sentences if speech else slides)) + 0.4)
        blank = scored(duration_s, np.zeros(duration_s), contrast=np.zeros(duration_s))
        videos.append(InputVideo(f"{index}.mp4", str(index), blank, speech, () if index else slides))
    return build_summary(videos, Options(**options))
