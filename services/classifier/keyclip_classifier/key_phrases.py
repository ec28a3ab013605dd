"""Finds the phrases that name what some sentences are about, and makes a title of them. Every word is theirs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keyclip.word_rarity import clauses_of, join_words, rarity, stem


@dataclass(frozen=True)
class KeyPhraseTuning:
    """What makes a phrase a key phrase.

    Attributes:
        most_words: Of one phrase.
        least_rarity: Outside English, a commoner word is taken for a function word.
        plain_rarity: Added to each word's, as an everyday noun can name a topic too.
        single_word_share: What a phrase of one word keeps of its score.
        part_share: What a mention counts for if it is only part of a longer phrase.
        said_once_share: What a phrase keeps if it occurs once. It may be a mishearing, or words that met by chance.
        word_support: The exponent of how often its words occur, in any phrase.
        second_phrase_share: A title names a second phrase if it scores this share of the first.
        most_title_words: Of a whole title.
    """

    most_words: int = 4
    least_rarity: float = 0.2
    plain_rarity: float = 0.5
    single_word_share: float = 0.5
    part_share: float = 0.5
    said_once_share: float = 0.5
    word_support: float = 0.3
    second_phrase_share: float = 0.55
    most_title_words: int = 8


TUNING = KeyPhraseTuning()

# Nouns and adjectives that people say about any subject.
_VAGUE = frozenset(
    """thing stuff something anything everything nothing someone somebody anyone anybody everyone everybody sort kind
    lot bit couple bunch way one people guy folk time today tomorrow yesterday minute moment second week day year point
    fact case example instance idea question reason sense term course part rest end side top place matter thank hello hi
    bye sorry please let mean guess wait look talk like right sure good great nice fine cool bad little big whole real
    actual main other same different similar certain particular various possible able important interesting next last
    first third few many much more most less least such own only several previous further whatever et cetera etc blah
    slide morning afternoon evening welcome better best pretty""".split()  # noqa: SIM905
)
_BEFORE_A_VERB = frozenset("to i we you they he she who not just also".split())  # noqa: SIM905
_BEFORE_A_NOUN = frozenset("the a an our your their its my".split())  # noqa: SIM905
# Over a letter for each word: N for a noun, A for an adjective, P for a participle, and "of".
_NOUN_PHRASE = re.compile("(?:R?P|[AN])*N(?:o[AN]*N)?")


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
            found = {tuple(map(stem, words)): (words, share) for words, share in _candidates(text, language)}
            for stems, (words, share) in found.items():
                self.mentions[stems] += weight * share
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
        return capitalised(f"{best.text}{' and' if _is_english(language) else ','} {second.text}")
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


def _candidates(text: str, language: str | None) -> Iterator[tuple[list[str], float]]:
    """Each noun phrase, and the shorter ones inside it, with what the mention counts for."""
    for words in clauses_of(text, language):
        if _is_english(language):
            words, kinds = _english_kinds(words)
        else:
            kinds = "".join("N" if rarity(word, language) >= TUNING.least_rarity else "-" for word in words)
        for whole in _NOUN_PHRASE.finditer(kinds):
            for start in range(*whole.span()):
                for end in range(start + 1, min(start + TUNING.most_words, whole.end()) + 1):
                    stutters = len({*map(stem, words[start:end])}) < end - start
                    if _NOUN_PHRASE.fullmatch(kinds, start, end) and not stutters:
                        yield words[start:end], 1 if (start, end) == whole.span() else TUNING.part_share


def _english_kinds(words: list[str]) -> tuple[list[str], str]:
    """The words, without a capital that only begins the clause, and a letter of `_NOUN_PHRASE` for each."""
    from textblob.en import lexicon, parser  # It takes a second to import.

    if words[0].istitle() and words[0].lower() in lexicon:
        words = [words[0].lower(), *words[1:]]
    kinds, before, tag_before = "", "", ""
    # The tagger knows only each word's commonest part of speech, so the word before it settles noun or verb.
    for word, tag in parser.find_tags(words):
        lower = word.lower()
        is_verb = before in _BEFORE_A_VERB or tag_before == "MD" or before.endswith(("n't", "'ll", "gonna", "let's"))
        is_plain = not rarity(word, "en") and (not word.isalpha() or not tag.startswith("NN") or len(word) < 4)
        if lower == "of":
            kinds += "o"
        elif is_plain or "'" in word or stem(word) in _VAGUE or (is_verb and word.islower() and tag != "NNS"):
            kinds += "-"
        elif tag.startswith("NN") or (tag in ("VB", "VBG", "VBP") and before in _BEFORE_A_NOUN):
            kinds += "N"
        elif tag == "VBG":
            kinds += "N" if kinds.endswith(("A", "N")) else "P" if tag_before == "IN" or not before else "-"
        elif tag in ("VBN", "VBD"):
            kinds += "P" if kinds.endswith("R") or before in _BEFORE_A_NOUN else "-"
        else:
            kinds += "A" if tag == "JJ" else "R" if tag == "RB" and rarity(word, "en") > 0.6 else "-"
        before, tag_before = lower, tag
    return words, kinds


def _is_english(language: str | None) -> bool:
    return language in (None, "en")
