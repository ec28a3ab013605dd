"""Tells the language of a transcript that does not name it."""

from collections.abc import Sequence

import py3langid

from keyclip.language_codes import LANGUAGE_CODES

_SAMPLED_SENTENCES = 100
_SAMPLED_LETTERS = 10_000


def text_language(sentences: Sequence[str]) -> str | None:
    """As one of Whisper's codes, from sentences all through the text."""
    if not sentences:
        return None
    sample = " ".join(sentences[:: len(sentences) // _SAMPLED_SENTENCES + 1])
    return next(str(code) for code, _ in py3langid.rank(sample[:_SAMPLED_LETTERS]) if code in LANGUAGE_CODES)
