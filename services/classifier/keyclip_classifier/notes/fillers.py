"""Takes the hesitations, false starts and empty phrases out of a spoken sentence. It adds no word."""

import re

from keyclip.word_rarity import rarity
from keyclip_classifier.key_phrases import capitalised

# "Um" and "er" are words in German and Portuguese, so other languages lose only these.
_ANY_HESITATION = r"h+m+|m{3,}|mm-hmm|uh+m*(?:-huh)?|\u00e4h+m*|ehm+|euh+"
_ENGLISH_HESITATION = rf"{_ANY_HESITATION}|u+m+|er|erm|eh|ah+|(?<!\d )mm"
_UNSPACED_HESITATION = re.compile(r"(?:\u55ef|\u5443|\u3048\u30fc\u3068?|\u3042\u306e\u30fc)[\uff0c\u3001]?")
_ASIDE = r"you know|i mean|you see|like|basically|actually|sort of|kind of|okay|yeah|well|i guess"
_OPENER = r"okay|ok|alright|all right|yeah|oh|anyway|basically|and|but|so(?! (?:that|far|many|much|long)\b)"
_SUBJECT = r"(?=(?:i|we|you|it|they|the|there|if|that|like)\b)"
# After these, "you know" is part of the sentence.
_BEFORE_KNOWING = "".join(
    rf"(?<!{word})" for word in (r"\bif", r"\bas", r"\bdo", "n't", r"\bdid", r"\ball", r"\bthat", r"\bwhat", r"\blet")
)
_ENGLISH_RULES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r", (?:right|okay|ok|yeah|you know)\W*$", "."),
        (rf"{_BEFORE_KNOWING} you know(?:,|(?= (?:like|kind of|sort of)\b))", ""),
        (rf"(?<!\bwhat) i mean(?:,|(?= {_SUBJECT}))", ""),
        (
            r"\b(and|but|so|maybe|like|wanna|gonna|to|of|a|the) you know"
            r"(?! (?:that|how|wh\w+|the|it|this|if|about)\b)(?= )",
            r"\1",
        ),
        (r"(?<=[^,]) basically(?= )", ""),
        (rf"^(?:(?:{_OPENER})[,.]? |(?:{_ASIDE}|right|now|yes), |(?:well|i mean) {_SUBJECT})+", ""),
        (r"\b[a-z]+- (?!and\b|or\b|to\b)", ""),
    )
]
_BETWEEN_COMMAS = re.compile(rf"([\w']+), (?:(?:{_ASIDE}), )+", re.IGNORECASE)
_REPEATED = re.compile(r"(?<![\w'-])((?:[a-z']+ ){0,5}[a-z']+)(?:,? \1)+(?![\w'-])", re.IGNORECASE)
_FALSE_START = re.compile(r"(?<![\w'-])([b-hj-z]|[A-Za-z][a-z]{1,3}) (?=((?i:\1)[a-z]+))")
_MEANT_TWICE = re.compile(r"had|plus|minus|times|dot|slash|zero|one|two|three|four|five|six|seven|eight|nine|[b-hj-z]")
_SMALL_WORD_RARITY = 0.1


def without_fillers(text: str, language: str | None) -> str:
    is_english = language in (None, "en")
    # In capitals it is an abbreviation, such as HMM.
    hesitation = rf"(?<![\w'-])(?![A-Z]{{2}})(?i:{_ENGLISH_HESITATION if is_english else _ANY_HESITATION})(?![\w'-])"
    text = re.sub(rf"([\w']+), (?:{hesitation}, )+", _without_aside, _UNSPACED_HESITATION.sub("", text))
    text = _tidy(re.sub(rf"{hesitation}(?:,|\.\.\.)?", "", text))
    if is_english:
        text = _FALSE_START.sub(_unless_meant, _BETWEEN_COMMAS.sub(_without_aside, text))
        for pattern, replacement in _ENGLISH_RULES:
            text = _tidy(pattern.sub(replacement, text))
        while (shorter := _REPEATED.sub(_once, text)) != text:
            text = shorter
    return capitalised(text)


def _tidy(text: str) -> str:
    return re.sub(r",? (?=[,.?!](?: |$))", "", " ".join(text.split())).lstrip(", ").removeprefix(". ")


def _without_aside(match: re.Match[str]) -> str:
    """A comma after a small word, as in "the, um, design", was only there for the aside."""
    word = match[1]
    is_small = rarity(word, "en") < _SMALL_WORD_RARITY and not re.fullmatch(rf"{_ASIDE}|right|now|yes", word, re.I)
    return f"{word} " if is_small else f"{word}, "


def _unless_meant(match: re.Match[str]) -> str:
    """The starts of "n numbers" and "car carrier" are meant, and those of "w we" and "insp inspiration" are not."""
    start, word = match.groups()
    if len(start) == 1 or not re.search("[aeiouy]", start, re.IGNORECASE):
        return "" if len(start) > 1 or rarity(word, "en") < _SMALL_WORD_RARITY else match[0]
    return "" if start.islower() and rarity(start, "en") == 1 else match[0]


def _once(match: re.Match[str]) -> str:
    """After a comma, a word may start another clause, as in "if it is a tree, tree search will do"."""
    words = match[1].lower().split()
    starts_clause = "," in match[0] and rarity(words[-1], "en") > 2 * _SMALL_WORD_RARITY
    return match[0] if starts_clause or all(map(_MEANT_TWICE.fullmatch, words)) else match[1]
