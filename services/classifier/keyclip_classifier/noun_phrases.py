"""Finds the noun phrases in a text: in English by parts of speech, and elsewhere as runs of uncommon words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from keyclip.word_rarity import clauses_of, rarity, stem

_MOST_WORDS = 4
# Outside English, a commoner word is taken for a function word.
_LEAST_RARITY = 0.14
# A commoner adverb only adds emphasis, where a rare one makes a term, as in "statically typed".
_LEAST_ADVERB_RARITY = 0.6
_SHORT_WORD_LETTERS = 3

# Nouns and adjectives that people say about any subject.
_VAGUE = frozenset(
    """thing stuff something anything everything nothing someone somebody anyone anybody everyone everybody sort kind
    lot bit couple bunch way one people guy folk today tomorrow yesterday minute moment second fact example instance
    sense rest thank hello hi bye sorry please let mean guess wait look talk like right sure good great nice fine cool
    bad little big whole real actual main other same different similar certain particular various possible able
    important interesting lovely next last first third few many much more most less least such own only several previous
    further whatever et cetera etc blah slide morning afternoon evening welcome better best pretty percent
    cause basis""".split()  # noqa: SIM905
)
# These name a topic only with another word, as in "running time" and "use case".
_WEAK = frozenset(
    """time hour day week year point case idea question reason term course part end side top place matter meeting
    presentation lecture episode discussion topic issue problem number person work""".split()  # noqa: SIM905
)
_BEFORE_A_VERB = frozenset("to i we you they he she who not just also".split())  # noqa: SIM905
_BEFORE_A_VERB_ENDINGS = ("n't", "'ll", "gonna", "let's")
_BEFORE_A_NOUN = frozenset("the a an our your their its my".split())  # noqa: SIM905
# Over a letter for each word: N for a noun, A for an adjective, P for a participle, R for an adverb, o for "of".
_NOUN_PHRASE = re.compile("(?:R?P|[AN])*N(?:o[AN]*N)?")


class NounPhrase(NamedTuple):
    words: list[str]
    is_whole: bool
    """False for a part of a longer one."""


class _Tagged(NamedTuple):
    word: str
    tag: str
    """Its commonest part of speech, in the Penn Treebank's letters."""


def noun_phrases(text: str, language: str | None) -> Iterator[NounPhrase]:
    """Each, and the shorter ones inside it. With no language, English is assumed."""
    for words in clauses_of(text, language):
        if is_english(language):
            words, kinds = _english_kinds(words)
        else:
            kinds = "".join("N" if len(word) > 1 and rarity(word, language) >= _LEAST_RARITY else "-" for word in words)
        for whole in _NOUN_PHRASE.finditer(kinds):
            for start in range(*whole.span()):
                for end in range(start + 1, min(start + _MOST_WORDS, whole.end()) + 1):
                    stems = {*map(stem, words[start:end])}
                    stutters = len(stems) < end - start
                    if _NOUN_PHRASE.fullmatch(kinds, start, end) and not stutters and not stems <= {"of", *_WEAK}:
                        yield NounPhrase(words[start:end], (start, end) == whole.span())


def is_english(language: str | None) -> bool:
    return language in (None, "en")


def _english_kinds(words: list[str]) -> tuple[list[str], str]:
    """The words, without a capital that only begins the clause, and a letter of `_NOUN_PHRASE` for each."""
    from textblob.en import lexicon, parser  # It takes a second to import.

    first, second = [*words, ""][:2]
    if first.istitle() and first.lower() in lexicon and not second.istitle():
        words = [first.lower(), *words[1:]]
    kinds, before = "", _Tagged("", "")
    for tagged, after in zip(map(_Tagged._make, parser.find_tags(words)), [*words[1:], ""], strict=True):
        is_short = tagged.word.islower() and len(tagged.word) <= _SHORT_WORD_LETTERS
        is_half_a_word = is_short and (after.lower().startswith(tagged.word) or tagged.word not in lexicon)
        if tagged.word.lower() == "of":
            kinds += "o"
        elif is_half_a_word or _says_nothing(tagged.word, before) or _is_verb(tagged, before, after):
            kinds += "-"
        else:
            kinds += _kind(tagged.word, tagged.tag, before.word, kinds[-1:])
        before = tagged._replace(word=tagged.word.lower())
    return words, kinds


def _says_nothing(word: str, before: _Tagged) -> bool:
    is_plain = not rarity(word, "en") and stem(word) not in _WEAK
    return is_plain or "'" in word or stem(word) in _VAGUE or (before.word, word) == ("of", "course")


def _is_verb(tagged: _Tagged, before: _Tagged, after: str) -> bool:
    """The tagger takes "design" and "check" for nouns wherever they stand, so the words beside them decide."""
    takes_an_object = after in _BEFORE_A_NOUN
    has_a_subject = before.word in _BEFORE_A_VERB or before.tag == "MD" or before.word.endswith(_BEFORE_A_VERB_ENDINGS)
    is_verb = (has_a_subject and tagged.tag != "NNS") or (takes_an_object and (has_a_subject or before.tag[:2] == "NN"))
    return tagged.word.islower() and is_verb


def _kind(word: str, tag: str, word_before: str, kind_before: str) -> str:
    follows_an_article = word_before in _BEFORE_A_NOUN
    if tag.startswith("NN") or (tag in ("VB", "VBG", "VBP") and follows_an_article):
        return "N"
    if tag == "VBG":
        return "N" if kind_before in ("A", "N") else "-" if word_before else "P"
    if tag in ("VBN", "VBD"):
        return "P" if kind_before == "R" or follows_an_article else "-"
    if tag == "RB":
        return "R" if rarity(word, "en") > _LEAST_ADVERB_RARITY else "-"
    return "A" if tag == "JJ" else "-"
