"""Finds what a query fits, among captions, sentences and the names of detected objects."""

import re
from collections.abc import Container, Sequence

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.match import Match
from keyclip_speech.sentence_embeddings import SentenceEncoder

# Cosines. Two bare nouns are alike if they are only of a kind, as a cat and a dog are.
_LEAST_STRENGTH = {"picture": 0.4, "sentence": 0.35, "object": 0.72}
_OBJECT_WEIGHT = 0.6
_SHARE_OF_BEST = 0.7
_WORD_BONUS = 0.2
_OTHER_WORD, _SAME_WORD = 0.66, 0.76
_MOST_MATCHES = 500
_SMALL_WORDS = frozenset(
    """a an the of in on at to for with and or by from about is are was were it its this that these those some any
    me my show find where when what how who part moment clip clips scene video shot something""".split()  # noqa: SIM905
)


def find_matches(
    query: str,
    candidates: Sequence[Match],
    known: Floats,
    meanings: SentenceEncoder,
    foreign: Container[tuple[int, int]],
) -> list[Match]:
    """`known` holds the meanings of the last candidates, which need no working out again.

    `foreign` sentences, by video and index, are in a language that the encoder does not know. It takes any two such
    texts to be alike.
    """
    fresh = meanings([query, *(one.text for one in candidates[: len(candidates) - len(known)])])
    cosines = [*(fresh[1:] @ fresh[0]), *(known @ fresh[0] if len(known) else [])]
    wanted, matches = _stems(query), []
    seen = {word for one in candidates if one.kind == "picture" for word in _stems(one.text)}
    synonyms = _synonyms(sorted(wanted), sorted(seen), meanings)
    for candidate, cosine in zip(candidates, cosines, strict=True):
        # A sentence's meaning blurs a name or a rare word in it, which the user may be looking for.
        words = _stems(candidate.text)
        shared = sum(max((synonyms[word].get(other, 0) for other in words), default=0) for word in wanted) / max(
            len(wanted), 1
        )
        if candidate.kind == "sentence" and (candidate.video, candidate.index) in foreign:
            cosine = cosine if _shares_long_words(query, candidate.text) else -1
        strength = max(
            float(cosine) + _WORD_BONUS * shared, _LEAST_STRENGTH[candidate.kind] * (bool(wanted) and wanted <= words)
        )
        if strength >= _LEAST_STRENGTH[candidate.kind]:
            weight = _OBJECT_WEIGHT if candidate.kind == "object" else 1
            matches.append(candidate.model_copy(update={"strength": round(weight * strength / (1 + _WORD_BONUS), 4)}))
    matches.sort(key=lambda match: -match.strength)
    return [match for match in matches[:_MOST_MATCHES] if match.strength >= _SHARE_OF_BEST * matches[0].strength]


def _synonyms(wanted: list[str], seen: list[str], meanings: SentenceEncoder) -> dict[str, dict[str, float]]:
    """How far each seen word can stand for each wanted one, as `cat` can for `kitten`."""
    rows = meanings([*wanted, *seen])
    likeness = np.interp(rows[: len(wanted)] @ rows[len(wanted) :].T, [_OTHER_WORD, _SAME_WORD], [0, 1])
    return {
        word: dict(zip(seen, row.tolist(), strict=True)) | {word: 1} for word, row in zip(wanted, likeness, strict=True)
    }


def _shares_long_words(query: str, text: str) -> bool:
    """At least half of the query's, by their beginnings. The short words of a language say little."""
    wanted = {word[:5] for word in _stems(query) if len(word) > 3} or _stems(query)
    return 2 * sum(word in text.casefold() for word in wanted) >= max(len(wanted), 1)


def _stems(text: str) -> set[str]:
    return {re.sub("(?<=[^s])s$", "", word) for word in re.findall(r"\w+", text.casefold()) if word not in _SMALL_WORDS}
