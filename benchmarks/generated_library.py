"""Fills a search index with generated videos, whose vectors are spread as those of real ones are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from keyclip.arrays import Floats, unit_rows
from keyclip.engines.local.library_catalog import LibraryCatalog, LibraryFile
from keyclip.engines.local.library_index import LibraryIndex
from keyclip.errors import given
from keyclip.retrieval.entries import Entry
from keyclip.retrieval.query import Query
from keyclip.settings import Settings

PICTURE_S = 2
SENTENCE_S = 5

_VIDEO_S = (60, 4 * 3600)
_MEDIAN_VIDEO_S = 600
_MEAN_SHOT_S = 8
_SHARE_WITH_SPEECH = 0.5
_SENTENCE_WORDS = 12
_VOCABULARY_WORDS = 30_000
_BATCH_ENTRIES = 45_000
# The parts of a picture's variance that are its video's, its shot's and its own, about as in TVSum.
_VARIANCE_SHARES = (0.3, 0.42, 0.28)
# Of a unit vector's squared length, what differs from the mean of all.
_VARIANCE = 0.45


@dataclass(frozen=True)
class Spread:
    """A normal distribution of vectors."""

    mean: Floats
    axes: Floats
    """Each is as long as the standard deviation along it."""

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        variances, axes = np.linalg.eigh(np.cov(vectors, rowvar=False))
        return cls(vectors.mean(axis=0), (axes * np.sqrt(variances.clip(min=0))).T.astype(np.float32))

    @classmethod
    def made_up(cls, width: int, rng: np.random.Generator) -> Self:
        """Its variances fall off as those of embeddings do."""
        variances = 1 / np.arange(3, width + 3)
        axes = np.linalg.qr(rng.standard_normal((width, width)))[0]
        lengths = np.sqrt(_VARIANCE * variances / variances.sum())
        return cls((np.sqrt(1 - _VARIANCE) * axes[-1]).astype(np.float32), (lengths[:, None] * axes).astype(np.float32))

    def video(self, count: int, per_shot: float, rng: np.random.Generator) -> Floats:
        shots = np.cumsum(rng.random(count) < 1 / per_shot)
        video, shot, own = (
            np.float32(np.sqrt(share)) * rng.standard_normal((rows, len(self.axes)), np.float32)
            for share, rows in zip(_VARIANCE_SHARES, (1, shots[-1] + 1, count), strict=True)
        )
        return unit_rows(self.mean + (video + shot[shots] + own) @ self.axes).astype(np.float16)


def fill_index(settings: Settings, hours: float, queries: Sequence[Query], real_videos: Sequence[Floats]) -> None:
    """Any real videos go in too, and the others then have their mean and covariance."""
    index, batch, count = LibraryIndex(settings), dict[int, list[Entry]](), 0
    catalog = LibraryCatalog(index.folder)
    with index.writing() as writer:
        for document, entries in enumerate(_videos(hours, queries, real_videos)):
            catalog.put(LibraryFile(Path(f"/unplugged/{document}.mp4"), "", str(document), document))
            batch[document] = entries
            if (count := count + len(entries)) >= _BATCH_ENTRIES:
                writer.add(batch)
                batch, count = {}, 0
        writer.add(batch)
        writer.tidy()


def _videos(hours: float, queries: Sequence[Query], real_videos: Sequence[Floats]) -> Iterator[list[Entry]]:
    rng = np.random.default_rng(0)
    width = len(queries[0].image_vector)
    pictures = Spread.of(np.concatenate(real_videos)) if real_videos else Spread.made_up(width, rng)
    sentences = Spread.made_up(len(given(queries[0].sentence_vector)), rng)
    vocabulary = _vocabulary(queries, rng)
    yield from map(_seen, real_videos)
    left_s = hours * 3600 - PICTURE_S * sum(map(len, real_videos))
    while left_s > 0:
        duration_s = int(np.clip(min(rng.lognormal(np.log(_MEDIAN_VIDEO_S), 1), left_s), *_VIDEO_S))
        left_s -= duration_s
        entries = _seen(pictures.video(duration_s // PICTURE_S, _MEAN_SHOT_S / PICTURE_S, rng))
        if rng.random() < _SHARE_WITH_SPEECH:
            entries += _said(sentences.video(duration_s // SENTENCE_S, 10, rng), vocabulary, rng)
        yield entries


def _seen(vectors: Floats) -> list[Entry]:
    return [Entry("seen", PICTURE_S * at, PICTURE_S * (at + 1), "", vector) for at, vector in enumerate(vectors)]


def _said(vectors: Floats, vocabulary: list[str], rng: np.random.Generator) -> list[Entry]:
    """Words are as common as Zipf's law has them."""
    ranks = (len(vocabulary) ** rng.random((len(vectors), _SENTENCE_WORDS))).astype(int) - 1
    texts = [" ".join(vocabulary[rank] for rank in sentence) for sentence in ranks.tolist()]
    return [
        Entry("said", SENTENCE_S * at, SENTENCE_S * (at + 1), text, vector, "en")
        for at, (text, vector) in enumerate(zip(texts, vectors, strict=True))
    ]


def _vocabulary(queries: Sequence[Query], rng: np.random.Generator) -> list[str]:
    """Made-up words, and among them those of the queries, so that the word index has something to find."""
    letters = list("eeettaaooiinnsshrdlucmfwypgbvk")
    words = ["".join(rng.choice(letters, rng.integers(3, 10))) for _ in range(_VOCABULARY_WORDS)]
    words += sorted({word for query in queries for word in query.text.split()})
    return [words[place] for place in rng.permutation(len(words))]
