"""Splits text into words, and tells how rare each is in its language, and so how much it can say about a topic."""

import math
import re
from collections.abc import Iterable
from functools import cache, lru_cache

import wordfreq

_UNSPACED = re.compile(r"([\u3040-\u30ff\u3400-\u9fff]+)")
_CLAUSE_END = re.compile(
    r"[;!?()\[\]{}\"|\n\u201c\u201d\u2013\u2014\u2022\u2026\u00a1\u00bf\u060c\u061f\u0964\u3001\u3002\uff01-\uff1f]"
    r"|[.,:](?!\w)|,(?!\d)| - "
)
_WORD = re.compile(r"[^\W_][^\s/]*")
_LONGEST_UNSPACED_WORD = 8

# On the Zipf scale, "the" is near 8, "design" 5 and "compiler" 3. The word lists stop at 3.
_COMMONEST_ZIPF, _RAREST_ZIPF = 6.0, 3.0
_LONG_WORD_LETTERS = 9
# The lists are of written language, in which these are rare.
_SPOKEN_FILLERS = frozenset(
    """um umm uh uhh er erm eh ah oh ooh hm hmm mm mmm mm-hmm uh-huh huh okay ok kay alright yeah yep yup yes nope
    gonna wanna gotta kinda sorta dunno cause basically actually obviously anyway oops whoops""".split()  # noqa: SIM905
)


def clauses_of(text: str, language: str | None = None) -> list[list[str]]:
    """The words between punctuation, as they are written, with marks such as those of `C++`, `don't` and `built-in`."""
    text = _UNSPACED.sub(lambda run: _spaced(run[0], "ja" if language == "ja" else "zh"), text.replace("\u2019", "'"))
    clauses = ([word.rstrip("'-_*") for word in _WORD.findall(clause)] for clause in _CLAUSE_END.split(text))
    return [words for words in clauses if words]


def words_of(text: str, language: str | None = None) -> list[str]:
    return [word for clause in clauses_of(text, language) for word in clause]


def join_words(words: Iterable[str]) -> str:
    """With spaces, but for Chinese and Japanese."""
    return re.sub(rf"{_UNSPACED.pattern} (?={_UNSPACED.pattern})", r"\1", " ".join(words))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """The same for a word's singular, plural and possessive in English."""
    return re.sub("'s$|(?<=ss|ch|sh)es$|(?<=..[^s])s$", "", re.sub("(?<=..)ies$", "y", word.casefold()))


@lru_cache(maxsize=100_000)
def rarity(word: str, language: str | None) -> float:
    """From 0 for "the" and "um" to 1 for a name or a technical term. With no language, English is assumed.

    In a language for which there is no word list, longer words count as rarer.
    """
    word = word.casefold()
    if word in _SPOKEN_FILLERS or (len(word) < 2 and word.isascii()):
        return 0
    if not (frequencies := _frequencies(language or "en")):
        return min(len(word) / _LONG_WORD_LETTERS, 1) ** 2
    frequency = min(frequencies.get(part, 1e-9) for part in word.partition("'")[0].split("-"))
    if word.endswith("n't") or not any(map(str.isalpha, word)):
        return 0
    zipf = math.log10(frequency) + 9
    return min(max((_COMMONEST_ZIPF - zipf) / (_COMMONEST_ZIPF - _RAREST_ZIPF), 0), 1)


def term_weights(text: str, language: str | None) -> dict[str, float]:
    """The stems of the words that say anything, each with its rarity."""
    return {stem(word): weight for word in words_of(text, language) if (weight := rarity(word, language))}


def _spaced(run: str, language: str) -> str:
    """Chinese and Japanese have no spaces. Each word is taken to be the longest that is in the language's list."""
    known, words, start = _frequencies(language), [], 0
    while start < len(run):
        ends = range(start + _LONGEST_UNSPACED_WORD, start + 1, -1)
        end = next((end for end in ends if run[start:end] in known), start + 1)
        words.append(run[start:end])
        start = end
    return f" {' '.join(words)} "


@cache
def _frequencies(language: str) -> dict[str, float]:
    return wordfreq.get_frequency_dict(language, "small") if language in wordfreq.available_languages("small") else {}
