"""Tells the language of a transcript that does not name it."""

from collections.abc import Sequence

import py3langid

_SAMPLED_SENTENCES = 100
_SAMPLED_LETTERS = 10_000


def text_language(sentences: Sequence[str]) -> str | None:
    """The ISO 639 code, from sentences all through the text."""
    if not sentences:
        return None
    sample = " ".join(sentences[:: len(sentences) // _SAMPLED_SENTENCES + 1])
    return str(py3langid.classify(sample[:_SAMPLED_LETTERS])[0])
