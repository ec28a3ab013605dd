"""Makes users' text fit to be written into files and shown."""

import re

# Control characters, lone surrogates, and the two code points that XML forbids besides.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_EXCERPT_LETTERS = 40


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def excerpt(text: str) -> str:
    """Enough of a value for an error to point at it."""
    return printable(text if len(text) <= _EXCERPT_LETTERS else f"{text[:_EXCERPT_LETTERS]}…")


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))
