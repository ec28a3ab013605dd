"""Finds a query's words in texts, with other endings, and as a transcriber may have misheard them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import OSA

from keyclip.arrays import Floats
from keyclip.word_rarity import rarity, stem, words_of


@dataclass(frozen=True)
class WordMatchTuning:
    """A word that is there counts 1.

    Attributes:
        root_letters: Words that begin with this many of the same letters may be of one family.
        family_share: What such a word counts.
        least_name_rarity: Only a word this rare may have been misheard.
        least_name_letters: Nor a shorter one, which has too many neighbours.
        least_likeness: The share of its letters that must stay, if it sounds otherwise.
        least_likeness_by_sound: The same, if its consonants sound alike.
        misheard_share: What it counts if either spelling is in no word list, so that they are likely one word.
        real_word_share: What it counts if both are known words, such as Austria and Australia.
    """

    root_letters: int = 5
    family_share: float = 0.7
    least_name_rarity: float = 0.55
    least_name_letters: int = 5
    least_likeness: float = 0.8
    least_likeness_by_sound: float = 0.55
    misheard_share: float = 0.9
    real_word_share: float = 0.5


TUNING = WordMatchTuning()
_SOUNDS = str.maketrans("cqzxjwdb", "kkssgvtp", "aeiouyh")
_LEAST_SOUNDS = 3


def word_matches(wanted: Sequence[str], texts: Sequence[str], language: str | None) -> Floats:
    """Texts x wanted stems, from 0 to 1."""
    names = [word for word in wanted if _may_be_misheard(word, language)]
    matches, by_word = np.zeros((len(texts), len(wanted)), np.float32), dict[str, list[float] | None]()
    for row, text in zip(matches, texts, strict=True):
        words = text_stems(text, language)
        for word in (*words, *_split_names(words, names)):
            if word not in by_word:
                shares = [_share(ours, word, language, is_name=ours in names) for ours in wanted]
                by_word[word] = shares if any(shares) else None
            if found := by_word[word]:
                np.maximum(row, found, out=row)
    return matches


def text_stems(text: str, language: str | None) -> list[str]:
    """`object-oriented` is two words."""
    return [stem(part) for word in words_of(text, language) for part in word.split("-") if part]


def _split_names(words: Sequence[str], names: Sequence[str]) -> Iterator[str]:
    """A name that was heard as two words, as in "very log"."""
    for first, second in pairwise(words if names else ()):
        joined = first + second
        if any(name[0] == joined[0] and _is_spelt_alike(name, joined) for name in names) and first not in names:
            yield joined


def _share(wanted: str, heard: str, language: str | None, *, is_name: bool) -> float:
    if wanted == heard:
        return 1
    if is_name and (_is_spelt_alike(wanted, heard) or _sounds_alike(wanted, heard)):
        is_unknown = max(rarity(wanted, language), rarity(heard, language)) == 1
        is_plain = heard.isalpha() and rarity(heard, language) < TUNING.least_name_rarity
        if is_unknown and not is_plain:
            return TUNING.misheard_share
        return max(TUNING.real_word_share, _family_share(wanted, heard))
    return _family_share(wanted, heard)


def _family_share(wanted: str, heard: str) -> float:
    root = TUNING.root_letters
    is_family = len(wanted) >= root and wanted[:root] == heard[:root] and wanted.isalpha()
    return TUNING.family_share if is_family or _verb_root(wanted) == _verb_root(heard) else 0


def _may_be_misheard(word: str, language: str | None) -> bool:
    is_long = len(word) >= TUNING.least_name_letters
    return is_long and word.isalpha() and rarity(word, language) >= TUNING.least_name_rarity


def _is_spelt_alike(wanted: str, heard: str) -> bool:
    return OSA.normalized_similarity(wanted, heard) >= TUNING.least_likeness


def _sounds_alike(wanted: str, heard: str) -> bool:
    sounds = _consonants(wanted)
    is_alike = len(sounds) >= _LEAST_SOUNDS and sounds == _consonants(heard)
    return is_alike and OSA.normalized_similarity(wanted, heard) >= TUNING.least_likeness_by_sound


@lru_cache(maxsize=100_000)
def _consonants(word: str) -> str:
    """With one letter for those that sound alike."""
    return re.sub(r"(.)\1+", r"\1", word.replace("ph", "f").replace("ck", "k")).translate(_SOUNDS)


@lru_cache(maxsize=100_000)
def _verb_root(word: str) -> str:
    return re.sub("(?<=...)(?:ing|ed|e)$", "", word)
