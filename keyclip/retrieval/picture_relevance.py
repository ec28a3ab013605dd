"""How well a stretch of picture fits a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from keyclip.arrays import Floats
from keyclip.retrieval.entries import Entry
from keyclip.retrieval.query import Query
from keyclip.retrieval.text_relevance import stems


@dataclass(frozen=True)
class PictureRelevanceTuning:
    """A picture's similarity is the dot product of its vector and the query's. `./run benchmark search` judges these.

    Attributes:
        searched_s: A short video's length, and a library's.
        least_to_words: The similarity that a match needs in each. Between them, it follows the length's logarithm.
        least_to_picture: The same, for a query by a picture.
        clear_leads: How far above that a clear match lies, for words and for a picture.
        rivals: A picture that fits this many other queries well is vague, or shows something else.
        rival_share: This much of its mean similarity to those is taken off.
        object_bonus: Added where the detector has seen a thing that the query names, by its share of the words.
        commonplace_bonus: Added instead if the query names only a person or a car. The detector knows those well,
            while the image-text model finds them too common to mention.
        support_s: One odd frame can look like anything, so a video is held to the mean of its best this many seconds.
        unsupported_share: What a picture keeps of its lead over that mean.
    """

    searched_s: tuple[float, float] = (240, 10_000)
    least_to_words: tuple[float, float] = (0.04, 0.058)
    least_to_picture: tuple[float, float] = (0.7, 0.76)
    clear_leads: tuple[float, float] = (0.03, 0.1)
    rivals: int = 5
    rival_share: float = 0.5
    object_bonus: float = 0.02
    commonplace_bonus: float = 0.09
    support_s: int = 8
    unsupported_share: float = 0.1


TUNING = PictureRelevanceTuning()
_OTHER_NAMES = {"people": "person", "someone": "person", "somebody": "person", "bike": "bicycle", "lorry": "truck"}
_KINDS_OF_PERSON = {"man", "men", "woman", "women", "boy", "girl", "child", "children"}


def picture_similarities(query: Query, entries: Sequence[Entry]) -> Floats:
    """Each by itself, so they may be of any videos."""
    vectors = np.array([entry.vector for entry in entries], np.float32)
    similarities: Floats = vectors @ query.image_vector
    if query.rival_vectors is not None:
        to_rivals = np.partition(vectors @ query.rival_vectors.T, -TUNING.rivals)[:, -TUNING.rivals :].mean(axis=1)
        similarities += _object_bonuses(query, entries) - TUNING.rival_share * to_rivals
    return similarities


def picture_margins(query: Query, entries: Sequence[Entry]) -> Floats:
    """For entries of one video: zero at the threshold for a match, and about one for a clear one."""
    similarities = picture_similarities(query, entries)
    if query.rival_vectors is not None:
        similarities = _supported(similarities, entries)
    thresholds = TUNING.least_to_words if query.text else TUNING.least_to_picture
    least = np.interp(np.log1p(query.searched_s), np.log1p(TUNING.searched_s), thresholds)
    margins: Floats = (similarities - least) / TUNING.clear_leads[0 if query.text else 1]
    return margins


def _object_bonuses(query: Query, entries: Sequence[Entry]) -> Floats:
    return np.array([_object_bonus(query.text, entry.text) for entry in entries])


def objects_asked_for(query: str, objects: str) -> list[str]:
    """Of an entry's. The detector's other guesses are often wrong, as "bird" is for a squirrel."""
    words = {"person" if word in _KINDS_OF_PERSON else word for word in _words(query)}
    return [name for name in objects.split(", ") if name and stems(name) <= words]


@lru_cache(maxsize=10_000)
def _object_bonus(query: str, objects: str) -> float:
    words = _words(query)
    bonus = TUNING.commonplace_bonus if words in ({"person"}, {"car"}) else TUNING.object_bonus
    return bonus * sum(len(stems(name)) for name in objects_asked_for(query, objects)) / max(len(words), 1)


def _words(query: str) -> set[str]:
    return {_OTHER_NAMES.get(word, word) for word in stems(query)}


def _supported(similarities: Floats, entries: Sequence[Entry]) -> Floats:
    lengths_s = np.ceil([entry.end_s - entry.start_s for entry in entries]).clip(1, TUNING.support_s).astype(int)
    support = np.sort(np.repeat(similarities, lengths_s))[-TUNING.support_s :].mean()
    supported: Floats = similarities - (1 - TUNING.unsupported_share) * (similarities - support).clip(min=0)
    return supported
