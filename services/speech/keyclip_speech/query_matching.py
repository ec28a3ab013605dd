"""Finds what a query fits, among captions, sentences and the names of detected objects."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.match import Match
from keyclip_speech.sentence_embeddings import SentenceEncoder


@dataclass(frozen=True)
class QueryMatchTuning:
    """A match's strength is the cosine of its embedding to the query's, and a bonus for shared words.

    Attributes:
        least_for_caption: The strength that a caption needs.
        least_for_sentence: The strength that a sentence needs.
        least_for_object: The strength that an object's name needs. Two bare nouns are alike if they are only of a kind,
            as a cat and a dog are.
        object_weight: Scales an object's strength, once it has passed.
        word_bonus: Added if the text has all the query's words, and in part for some.
        other_word_cosine: Up to here, one word cannot stand for another.
        same_word_cosine: From here, it does so fully.
        share_of_best: A match is at least this share as strong as the best.
        most_matches: How many are kept.
        long_word_letters: In a language that the encoder does not know, only words this long are compared.
        prefix_letters: How much of their beginnings must agree.
    """

    least_for_caption: float = 0.4
    least_for_sentence: float = 0.35
    least_for_object: float = 0.72
    object_weight: float = 0.6
    word_bonus: float = 0.2
    other_word_cosine: float = 0.66
    same_word_cosine: float = 0.76
    share_of_best: float = 0.7
    most_matches: int = 500
    long_word_letters: int = 4
    prefix_letters: int = 5


TUNING = QueryMatchTuning()
_LEAST_STRENGTH = {
    "picture": TUNING.least_for_caption,
    "sentence": TUNING.least_for_sentence,
    "object": TUNING.least_for_object,
}
_STOP_WORDS = frozenset(
    """a an the of in on at to for with and or by from about is are was were it its this that these those some any
    me my show find where when what how who part moment clip clips scene video shot something""".split()  # noqa: SIM905
)


def find_matches(
    query: str,
    candidates: Sequence[Match],
    known: Floats,
    encoder: SentenceEncoder,
    foreign: Container[tuple[int, int]],
) -> list[Match]:
    """`known` holds the embeddings of the last candidates, which need no working out again.

    `foreign` sentences, by video and index, are in a language that the encoder does not know. It takes any two such
    texts to be alike.
    """
    fresh = encoder([query, *(candidate.text for candidate in candidates[: len(candidates) - len(known)])])
    cosines = [*(fresh[1:] @ fresh[0]), *(known @ fresh[0] if len(known) else [])]
    wanted, matches = _stems(query), []
    seen = {word for candidate in candidates if candidate.kind == "picture" for word in _stems(candidate.text)}
    synonyms = _synonyms(sorted(wanted), sorted(seen), encoder)
    for candidate, cosine in zip(candidates, cosines, strict=True):
        # A sentence's embedding blurs a name or a rare word in it, which the user may be looking for.
        words = _stems(candidate.text)
        shared = sum(max((synonyms[word].get(other, 0) for other in words), default=0) for word in wanted) / max(
            len(wanted), 1
        )
        if candidate.kind == "sentence" and (candidate.video, candidate.index) in foreign:
            cosine = cosine if _shares_long_words(query, candidate.text) else -1
        strength = max(
            float(cosine) + TUNING.word_bonus * shared,
            _LEAST_STRENGTH[candidate.kind] * (bool(wanted) and wanted <= words),
        )
        if strength >= _LEAST_STRENGTH[candidate.kind]:
            weight = TUNING.object_weight if candidate.kind == "object" else 1
            matches.append(
                candidate.model_copy(update={"strength": round(weight * strength / (1 + TUNING.word_bonus), 4)})
            )
    matches.sort(key=lambda match: -match.strength)
    return [
        match
        for match in matches[: TUNING.most_matches]
        if match.strength >= TUNING.share_of_best * matches[0].strength
    ]


def _synonyms(wanted: list[str], seen: list[str], encoder: SentenceEncoder) -> dict[str, dict[str, float]]:
    """How far each seen word can stand for each wanted one, as `cat` can for `kitten`."""
    rows = encoder([*wanted, *seen])
    likeness = np.interp(
        rows[: len(wanted)] @ rows[len(wanted) :].T, [TUNING.other_word_cosine, TUNING.same_word_cosine], [0, 1]
    )
    return {
        word: dict(zip(seen, row.tolist(), strict=True)) | {word: 1} for word, row in zip(wanted, likeness, strict=True)
    }


def _shares_long_words(query: str, text: str) -> bool:
    """At least half of the query's, by their beginnings. The short words of a language say little."""
    wanted = {
        word[: TUNING.prefix_letters] for word in _stems(query) if len(word) >= TUNING.long_word_letters
    } or _stems(query)
    return 2 * sum(word in text.casefold() for word in wanted) >= max(len(wanted), 1)


def _stems(text: str) -> set[str]:
    return {re.sub("(?<=[^s])s$", "", word) for word in re.findall(r"\w+", text.casefold()) if word not in _STOP_WORDS}
