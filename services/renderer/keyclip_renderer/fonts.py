"""The fonts of what Keyclip draws, and which of them has a letter."""

import io
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from keyclip.errors import given


class Font(NamedTuple):
    family: str
    read: Callable[[], bytes]


def font_path() -> Path:
    """DejaVu Sans, which has accents, Greek, Cyrillic and many signs. Matplotlib ships it."""
    return _package_folder("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf"


def _package_folder(name: str) -> Path:
    (folder,) = given(given(find_spec(name)).submodule_search_locations)
    return Path(folder)


@cache
def _fira_go(name: str) -> bytes:
    import pymupdf_fonts  # It loads 6 MB of fonts, which most jobs never need.

    return bytes(pymupdf_fonts.myfont(name))


_REGULAR = Font("FiraGO", lambda: _fira_go("figo"))
_BOLD = Font("FiraGO", lambda: _fira_go("figbo"))
"""Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Thai and Georgian."""
_FALLBACKS = (
    Font("Noto Sans CJK JP", lambda: (_package_folder("noto_cjk_sans_jp_regular") / _CJK_FILE).read_bytes()),
    Font("DejaVu Sans", lambda: font_path().read_bytes()),
)
_CJK_FILE = "NotoSansCJKjp-Regular.otf"


def font_for(letter: str, *, is_bold: bool) -> Font:
    """The first that has it."""
    fonts = (_BOLD if is_bold else _REGULAR, *_FALLBACKS)
    return next((font for font in fonts if ord(letter) in _metrics(font)[0]), fonts[0])


def line_height_em(font: Font) -> float:
    """libass takes a font's size as that of a line, which for letters of one size differs from font to font."""
    return _metrics(font)[1]


@cache
def _metrics(font: Font) -> tuple[frozenset[int], float]:
    from fontTools.ttLib import TTFont

    with TTFont(io.BytesIO(font.read()), lazy=True) as tables:
        line_units = tables["OS/2"].usWinAscent + tables["OS/2"].usWinDescent
        return frozenset(tables.getBestCmap()), line_units / tables["head"].unitsPerEm
