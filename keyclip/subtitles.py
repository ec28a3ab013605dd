"""Captions as WebVTT and SRT, on the source video's timeline."""

import html
from collections.abc import Iterable

import pysubs2

from keyclip.summary import Clip

# SRT has no escapes, and players read both <b> and {\an8} in it as markup. These look alike and stay text.
_SRT_LOOKALIKES = str.maketrans("<>{}", "\u2039\u203a\uff5b\uff5d")
# pysubs2 holds text as SubStation does, where braces and backslashes are markup.
_SUBSTATION_ESCAPES = {"vtt": {"{": "&#123;", "}": "&#125;", "\\": "&#92;"}, "srt": {"\\": "\uff3c"}}


def subtitles(clips: Iterable[Clip], kind: str) -> bytes:
    """`kind` is `vtt` or `srt`."""
    document = pysubs2.SSAFile()
    for clip in clips:
        if clip.caption:
            line = " ".join(clip.caption.split())
            line = html.escape(line, quote=False) if kind == "vtt" else line.translate(_SRT_LOOKALIKES)
            text = line.translate(str.maketrans(_SUBSTATION_ESCAPES[kind]))
            document.append(pysubs2.SSAEvent(start=round(clip.start_s * 1000), end=round(clip.end_s * 1000), text=text))
    return document.to_string(kind).encode()
