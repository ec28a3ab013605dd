"""How well a sentence, a slide or a user's caption fits a query."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats
from keyclip.errors import given
from keyclip.retrieval.entries import Entry
from keyclip.retrieval.query import Query


@dataclass(frozen=True)
class TextRelevanceTuning:
    """A text's strength is the cosine of its embedding to the query's, and a bonus for shared words.

    Attributes:
        least_strength: What a match needs.
        clear_strength: What a clear match has.
        word_bonus: Added if the text has all the query's words, and in part for some.
        long_word_letters: In a language that the embedder does not know, only words this long are compared.
        prefix_letters: How much of their beginnings must agree.
    """

    least_strength: float = 0.35
    clear_strength: float = 0.65
    word_bonus: float = 0.2
    long_word_letters: int = 4
    prefix_letters: int = 5


TUNING = TextRelevanceTuning()
_STOP_WORDS = frozenset(
    """a an the of in on at to for with and or by from about is are was were it its this that these those some any
    me my show find where when what how who part moment clip clips scene video shot something""".split()  # noqa: SIM905
)


def text_margins(query: Query, entries: Sequence[Entry]) -> Floats:
    """Zero at the threshold for a match, and about one for a clear one."""
    cosines = np.array([entry.vector for entry in entries], np.float32) @ given(query.sentence_vector)
    wanted, strengths = stems(query.text), []
    for entry, cosine in zip(entries, cosines, strict=True):
        # An embedder takes any two texts in a language that it does not know to be alike.
        is_foreign = entry.language not in ("", "en") and not query.is_multilingual
        if is_foreign and not _shares_long_words(query.text, entry.text):
            cosine = -1
        # A sentence's embedding blurs a name or a rare word in it, which the user may be looking for.
        shared = len(wanted & stems(entry.text)) / max(len(wanted), 1)
        strengths.append(max(cosine + TUNING.word_bonus * shared, TUNING.least_strength if shared == 1 else -1))
    above = np.array(strengths, float) - TUNING.least_strength
    margins: Floats = above / (TUNING.clear_strength - TUNING.least_strength)
    return margins


def stems(text: str) -> set[str]:
    """The words that carry meaning, without a plural's ending."""
    return {re.sub("(?<=[^s])s$", "", word) for word in re.findall(r"\w+", text.casefold()) if word not in _STOP_WORDS}


def _shares_long_words(query: str, text: str) -> bool:
    """At least half of the query's, by their beginnings. The short words of a language say little."""
    wanted = {word[: TUNING.prefix_letters] for word in stems(query) if len(word) >= TUNING.long_word_letters} or stems(
        query
    )
    return 2 * sum(word in text.casefold() for word in wanted) >= max(len(wanted), 1)
