"""Cuts an English caption into phrases, so that some can be left out and the rest is still a sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Role = Literal["subject", "verb", "action", "detail", "aside"]
"""The subject's `verb` is bare, and its `action` has an object. An `aside` guesses, or says nothing."""


def _any_of(words: str) -> str:
    return rf"(?:{'|'.join(words.split()).replace('_', ' ')})\b"


_PREPOSITION = _any_of(
    """in_front_of next_to on_top_of out_of about above across against along among around at behind below beneath beside
    between by down for from in inside into near on onto outside over through to towards? under up with"""
)
_DETERMINER = _any_of("an? the his her their its")
_FINITE_VERB = _any_of("is are has sits stands lies holds walks runs rides looks wears hangs rests shows")
_HEDGE = _any_of("possibly likely probably perhaps or but which who while as")
_LINK = _any_of("and that including surrounded")
_NOUN_IN_ING = _any_of("building ceiling clothing railing painting drawing wedding setting opening ring string s?wing")
_PARTICIPLE = rf"(?!{_NOUN_IN_ING})\w+ing(?= (?:{_PREPOSITION}|{_DETERMINER}))"
_NEEDS_COMPLEMENT = _any_of(
    """of being placed filled covered dressed held made stocked attached mounted located positioned set seen shown
    displayed leading looking pointing leaning reaching preparing trying interacting lying getting going coming working
    engaged appears?"""
)
# A comma or an "and" after one of these only parts two adjectives.
_ADJECTIVE = _any_of(
    """black white gr[ae]y red green blue yellow orange pink purple brown tan silver dark bright large small long short
    tall young old close curved curly fluffy modern colorful narrow wide round empty clear open \\w+ly"""
)

_PHRASE_START = re.compile(rf",? (?={_PREPOSITION} |{_PARTICIPLE}|wearing |{_FINITE_VERB} |{_HEDGE}|{_LINK})|, ")
_UNFINISHED = re.compile(
    rf"\b(?:{_PREPOSITION}|{_DETERMINER}|{_FINITE_VERB}|{_HEDGE}|{_LINK}|{_NEEDS_COMPLEMENT}|{_ADJECTIVE})$",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    rf",? (?:{_HEDGE}|and the |.*\b(?:www|something)$"
    r"|(?:in the (?:distance|back|backdrop|background|foreground|front|bottom|top)|(?:on|in|inside|behind) (?:it|them)"
    r"|in (?:his|her|their) hands?|on top|(?:is|are) (?:displayed|shown|visible))$)"
)
_ACTION = re.compile(rf",? (?:{_FINITE_VERB}|(?!wearing|including)\w+ing\b)")
_BARE_VERB = re.compile(r",? (?:(?:is|are) )?\w+")
_NEW_SUBJECT = re.compile(rf", (?:with|and|{_DETERMINER}) ")


@dataclass(frozen=True)
class Phrase:
    text: str
    """With the comma and space that come before it."""
    role: Role


def split_phrases(caption: str) -> list[Phrase]:
    """The first is the subject."""
    sentence = re.sub(r" (?:is|are) seen\b", "", caption.removesuffix("."))
    starts = [0]
    for found in _PHRASE_START.finditer(sentence):
        is_quoted = sentence.count('"', 0, found.start()) % 2
        if not is_quoted and not _UNFINISHED.search(sentence[starts[-1] : found.start()]):
            starts.append(found.start())
    subject, *rest = (sentence[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    phrases = [Phrase(subject, "subject")]
    for text in rest:
        phrases.append(Phrase(text, _role(text, phrases)))
    return phrases


def _role(text: str, before: Sequence[Phrase]) -> Role:
    has_verb = any(phrase.role in ("verb", "action") for phrase in before)
    if _ASIDE.match(text) or (has_verb and text.startswith(", and ")):  # That opens a second sentence.
        return "aside"
    # A second verb, or one after ", with a dog", need not be the subject's.
    is_subjects = not has_verb and not any(_NEW_SUBJECT.match(phrase.text) for phrase in before)
    if is_subjects and _ACTION.match(text):
        return "verb" if _BARE_VERB.fullmatch(text) else "action"
    return "detail"


def join_phrases(phrases: Sequence[Phrase]) -> str:
    return "".join(phrase.text for phrase in phrases)


def as_sentence(phrases: Sequence[Phrase]) -> str:
    """With the commas mended that a missing phrase has left wrong."""
    text = join_phrases(phrases)
    text = re.sub(rf"^([^,]*), (?={_FINITE_VERB})", r"\1 ", text)
    if ", " in text and re.match(rf", (?!{_PREPOSITION}|{_LINK}|\w+ing\b)", phrases[-1].text):
        # It is a list's last item, or else the subject of a clause that has lost its verb.
        text = " and ".join(text.rsplit(", ", 1)) if " with " in text else text.rpartition(", ")[0]
    return f"{text[:1].upper()}{text[1:]}."
