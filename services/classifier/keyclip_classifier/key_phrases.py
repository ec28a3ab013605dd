"""Finds the phrases that name what some sentences are about, and makes a title of them. Every word is theirs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keyclip.word_rarity import join_words, rarity, stem
from keyclip_classifier.noun_phrases import is_english, noun_phrases


@dataclass(frozen=True)
class KeyPhraseTuning:
    """What makes a phrase a key phrase.

    Attributes:
        plain_rarity: Added to each word's, as an everyday noun can name a topic too.
        single_word_share: What a phrase of one word keeps of its score.
        part_share: What a mention counts for if it is only part of a longer phrase.
        said_once_share: What a phrase keeps if it occurs once. It may be a mishearing, or words that met by chance.
        word_support: The exponent of how often its words occur, in any phrase.
        second_phrase_share: A title names a second phrase if it scores this share of the first.
        most_title_words: Of a whole title.
    """

    plain_rarity: float = 0.5
    single_word_share: float = 0.4
    part_share: float = 0.5
    said_once_share: float = 0.4
    word_support: float = 0.5
    second_phrase_share: float = 0.55
    most_title_words: int = 8


TUNING = KeyPhraseTuning()


class KeyPhrase(NamedTuple):
    text: str
    """As it was most often written."""
    score: float
    stems: tuple[str, ...]


class PhraseCounts:
    """How often some texts mention each phrase. A text's weight says how much its mentions count."""

    def __init__(self, texts: Iterable[str], language: str | None, weights: Iterable[float] | None = None) -> None:
        self.language = language
        self.mentions: defaultdict[tuple[str, ...], float] = defaultdict(float)
        self.spellings: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        self.word_mentions: defaultdict[str, float] = defaultdict(float)
        for text, weight in ((text, 1.0) for text in texts) if weights is None else zip(texts, weights, strict=True):
            found = {tuple(map(stem, words)): (words, is_whole) for words, is_whole in noun_phrases(text, language)}
            for stems, (words, is_whole) in found.items():
                self.mentions[stems] += weight * (1 if is_whole else TUNING.part_share)
                self.spellings[stems][join_words(words)] += 1
            for word in {word for stems in found for word in stems}:
                self.word_mentions[word] += weight


def key_phrases(
    texts: Iterable[str], language: str | None = None, weights: Iterable[float] | None = None, limit: int = 10
) -> list[KeyPhrase]:
    """The best first. None repeats the words of a better one. With no language, English is assumed."""
    return contrasting_phrases([PhraseCounts(texts, language, weights)], limit)[0]


def contrasting_phrases(sections: Sequence[PhraseCounts], limit: int = 10) -> list[list[KeyPhrase]]:
    """The key phrases of each section of a whole. A phrase counts for less the more the other sections use it."""
    everywhere: Counter[tuple[str, ...]] = Counter()
    for section in sections:
        everywhere.update(section.mentions)
    return [_distinct(_scored(section, everywhere), limit) for section in sections]


def title_of(phrases: Sequence[KeyPhrase], language: str | None = None) -> str:
    """The best phrase, with the next if that is nearly as good or the best is one word. Empty if there are none."""
    if not phrases:
        return ""
    best, *others = phrases
    room = TUNING.most_title_words - len(best.stems) - 1
    second = next((other for other in others if len(other.stems) <= room and not {*other.stems} & {*best.stems}), None)
    if second and (len(best.stems) == 1 or second.score >= TUNING.second_phrase_share * best.score):
        return capitalised(f"{best.text}{' and' if is_english(language) else ','} {second.text}")
    return capitalised(best.text)


def capitalised(text: str) -> str:
    """A name such as iPhone stays as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def _scored(section: PhraseCounts, everywhere: Counter[tuple[str, ...]]) -> Iterator[KeyPhrase]:
    for stems, mentions in section.mentions.items():
        if mentions <= 0:
            continue
        spellings = section.spellings[stems]
        rarities = [rarity(word, section.language) for word in stems]
        support = sum(section.word_mentions[word] for word in stems) / len(stems)
        score = math.sqrt(mentions) * support**TUNING.word_support * math.sqrt(mentions / everywhere[stems])
        score *= TUNING.plain_rarity + sum(rarities) / math.sqrt(len(stems))
        score *= TUNING.single_word_share if len(stems) == 1 else 1
        score *= TUNING.said_once_share if spellings.total() == 1 else 1
        yield KeyPhrase(spellings.most_common(1)[0][0], score, stems)


def _distinct(phrases: Iterable[KeyPhrase], limit: int) -> list[KeyPhrase]:
    kept: list[KeyPhrase] = []
    for phrase in sorted(phrases, key=lambda phrase: -phrase.score):
        if len(kept) == limit:
            break
        if not any({*phrase.stems} <= {*other.stems} or {*other.stems} <= {*phrase.stems} for other in kept):
            kept.append(phrase)
    return kept
