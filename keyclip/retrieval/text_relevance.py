"""How well a sentence, a slide or a user's caption fits a query."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats, Ints, Mask
from keyclip.errors import given
from keyclip.retrieval.entries import Entry
from keyclip.retrieval.query import Query
from keyclip.retrieval.question_subject import subject_of, without_setting
from keyclip.retrieval.word_matching import TUNING as WORD_TUNING
from keyclip.retrieval.word_matching import text_stems, word_matches
from keyclip.word_rarity import rarity


@dataclass(frozen=True)
class TextRelevanceTuning:
    """A text's strength is the cosine of its embedding to the query's, and a bonus for shared words.

    Attributes:
        least_strength: What a match needs.
        clear_strength: What a clear match has.
        word_bonus: Added if the text has all the query's words, and in part for some.
        wordless_penalty: Taken off if it has none of them, so that its meaning alone must be nearer.
        all_words_strength: The least for a text that has all the query's words, or mishearings of them.
        plain_rarity: Added to each word's rarity, for its weight.
        least_foreign_share: In a language that the embedder does not know, a match has this share of the words.
    """

    least_strength: float = 0.35
    clear_strength: float = 0.65
    word_bonus: float = 0.2
    wordless_penalty: float = 0.06
    all_words_strength: float = 0.45
    plain_rarity: float = 0.1
    least_foreign_share: float = 0.35


@dataclass(frozen=True)
class ContextTuning:
    """Of sentences that match about as well, the first is the one where the talk stays with the subject.

    The weights are of log-odds that a sentence lies in the answer. They were fitted on AMI's training series.

    Attributes:
        reach: Sentences whose strength lies within this of the best take part.
        quote_strength: If one is this strong, the query all but quotes it, and only such sentences take part.
        keywords: A query of this many words or fewer is for sentences that have them all, if there are any.
        most_sentences: No more than this many do.
        cosine_weight: For the sentence's own cosine.
        words_weight: For its own share of the query's words.
        window_weights: For that share in the windows that reach this many seconds to either side.
        opening_weight: For being at the very start of a long recording, where subjects are only announced.
        opening_s: How long that lasts. In a recording of under ten times this, it counts for less.
        support_s: A sentence gains from other likely ones within about this time.
        own_exponent: Of its own odds, which keeps a weak sentence between strong ones from coming first.
        sentence_s: The usual time from one sentence to the next.
    """

    reach: float = 0.45
    quote_strength: float = 1
    keywords: int = 3
    most_sentences: int = 60
    cosine_weight: float = 2.4
    words_weight: float = 2
    window_weights: tuple[tuple[int, float], ...] = ((40, 1.5), (100, 1.7), (200, 1.7))
    opening_weight: float = -2.5
    opening_s: float = 120
    support_s: float = 40
    own_exponent: float = 0.3
    sentence_s: float = 3


TUNING, CONTEXT = TextRelevanceTuning(), ContextTuning()
_STOP_WORDS = frozenset(
    """a an the of in on at to for with and or by from about is are was were it its this that these those some any
    me my show find where when what how who part moment clip clips scene video shot something""".split()  # noqa: SIM905
)
# These say how a question is put, and count only where a query has no other words.
_ASKING_WORDS = frozenset(
    """summarize summarise discuss discussed discussing discussion talk talking say said think thought opinion mention
    mentioned presenting presentation group team decide decided decision conclusion agree disagree recommend suggest
    suggested propose proposed attitude idea view finally""".split()  # noqa: SIM905
)


def text_margins(query: Query, entries: Sequence[Entry]) -> Floats:
    """For entries of one video and kind, in order: zero at the threshold for a match, and about one for a clear one."""
    language = Counter(entry.language for entry in entries).most_common(1)[0][0] or None
    weights = _word_weights(query.text, language)
    matches = word_matches(list(weights), [entry.text for entry in entries], language)
    rarities = np.array(list(weights.values()))
    shared = matches @ rarities / max(rarities.sum(), 1e-9)
    cosines = np.array([entry.vector for entry in entries], np.float32) @ given(query.sentence_vector)

    # An embedding blurs a name or a rare word in a text, which the user may be looking for.
    strengths = cosines + TUNING.word_bonus * shared - TUNING.wordless_penalty * (shared == 0)
    if not query.is_multilingual:
        # An embedder takes any two texts in a language that it does not know to be alike.
        is_foreign = np.array([entry.language not in ("", "en") for entry in entries])
        strengths[is_foreign & (shared < TUNING.least_foreign_share)] = -1
    has_all: Mask = np.all(matches >= WORD_TUNING.misheard_share - 1e-6, axis=1) & np.full(len(entries), bool(weights))
    strengths[has_all] = np.maximum(strengths, TUNING.all_words_strength * shared + cosines / 100)[has_all]

    if entries[0].kind == "said" and weights and len(best := _rivals(query.text, strengths, has_all)) > 1:
        # They trade their strengths, so that the video stands against others as it did.
        starts_s = np.array([entry.start_s for entry in entries])
        support = _support(query.text, weights, matches, starts_s, best, cosines[best])
        strengths[best[np.argsort(-support, kind="stable")]] = strengths[best]
    margins: Floats = (strengths - TUNING.least_strength) / (TUNING.clear_strength - TUNING.least_strength)
    return margins


def stems(text: str) -> set[str]:
    """The words that carry meaning, without a plural's ending."""
    return {re.sub("(?<=[^s])s$", "", word) for word in re.findall(r"\w+", text.casefold()) if word not in _STOP_WORDS}


def _word_weights(query: str, language: str | None) -> dict[str, float]:
    """The stems to look for. Common words count only in a query that has no others."""
    words = [word for word in text_stems(subject_of(query), language) if word not in _STOP_WORDS]
    telling = [word for word in words if (rarity(word, language) or word.isdigit()) and word not in _ASKING_WORDS]
    return {word: rarity(word, language) + TUNING.plain_rarity for word in telling or words}


def _rivals(query: str, strengths: Floats, has_all_words: Mask) -> Ints:
    """The numbers of the sentences that could come first, the strongest first."""
    least = max(float(strengths.max()) - CONTEXT.reach, TUNING.least_strength)
    if strengths.max() >= CONTEXT.quote_strength:
        least = CONTEXT.quote_strength
    is_rival = strengths >= least
    if len(query.split()) <= CONTEXT.keywords and has_all_words[strengths.argmax()]:
        is_rival &= has_all_words
    numbers = np.flatnonzero(is_rival)
    return numbers[np.argsort(-strengths[numbers], kind="stable")][: CONTEXT.most_sentences]


def _support(
    query: str, weights: dict[str, float], matches: Floats, starts_s: Floats, own: Ints, cosines: Floats
) -> Floats:
    """For the sentences numbered in `own`, how likely it is that the query is answered around each."""
    counts, length_s = matches.sum(axis=0), float(starts_s.max()) + 1
    # A word that is said all through the recording points nowhere.
    telling = np.sqrt(list(weights.values())) * np.log1p(length_s / CONTEXT.sentence_s / (1 + counts) / 10)
    in_focus = telling * np.isin(list(weights), text_stems(without_setting(query), None))

    def shares(word_weights: Floats) -> Floats:
        """A word that is never said costs little."""
        normalised: Floats = word_weights / (word_weights @ (counts > 0) + 0.3 * word_weights.sum() + 1e-9)
        return normalised

    times_s, before = starts_s[own], np.vstack([np.zeros(len(weights)), matches.cumsum(axis=0)])
    log_odds = CONTEXT.cosine_weight * cosines + CONTEXT.words_weight * matches[own] @ shares(in_focus)
    for window_s, weight in CONTEXT.window_weights:
        first, stop = np.searchsorted(starts_s, [times_s - window_s, times_s + window_s])
        said = before[stop] - before[first]
        log_odds = log_odds + weight * (said / (said + 1)) @ shares(telling)
    log_odds += (
        CONTEXT.opening_weight * np.exp(-times_s / CONTEXT.opening_s) * min(length_s / 10 / CONTEXT.opening_s, 1) ** 2
    )
    odds = np.exp(log_odds)
    support: Floats = np.exp(-abs(times_s[:, None] - times_s) / CONTEXT.support_s) @ odds * odds**CONTEXT.own_exponent
    return support
