"""A clip's title, for chapters and markers."""

import textwrap

from keyclip.schemas.summary import Clip

_MOST_LETTERS = 80


def clip_title(clip: Clip, number: int) -> str:
    lines = textwrap.wrap(clip.text, _MOST_LETTERS)
    return (lines[0] + "\u2026" * (len(lines) > 1)).removesuffix(".") if lines else f"Clip {number}"
