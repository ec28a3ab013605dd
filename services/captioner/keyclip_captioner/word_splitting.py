"""Splits a caption into words, in any script, and joins words into a sentence."""

import unicodedata
from collections.abc import Sequence

import regex  # type: ignore[import-untyped]

# These scripts put no spaces between words, so each character counts as one.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc]"
_LETTERS = rf"[\w--{_UNSPACED}]+"
_WORD = regex.compile(
    rf"[\w&&{_UNSPACED}]\p{{M}}*|\p{{Sc}}?{_LETTERS}(?:(?:['&-]|(?<=\d)[.,:](?=\d)){_LETTERS})*%?|&", regex.VERSION1
)
_NEEDLESS_SPACE = regex.compile(rf"(?<={_UNSPACED}\p{{M}}*) | (?={_UNSPACED})")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


def split_words(text: str) -> list[str]:
    """Punctuation is dropped, except inside a word or number."""
    words: list[str] = _WORD.findall(unicodedata.normalize("NFC", text).replace("\u2019", "'"))
    return words


def join_words(words: Sequence[str]) -> str:
    text = _NEEDLESS_SPACE.sub("", " ".join(words))
    return f"{text[:1].title()}{text[1:]}" + ("\u3002" if _WIDE.search(text) else ".")
