"""Draws text into frames with libass, which shapes and orders every script."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import av.filter
import pysubs2
from pysubs2 import Alignment, Color, SSAStyle

from keyclip.media.display import Size
from keyclip.text_cleaning import one_line
from keyclip_renderer.fonts import Font, font_for, line_height_em

# A word joiner keeps a backslash from starting a command.
_ESCAPES = str.maketrans({"\\": "\\\N{WORD JOINER}", "{": r"\{", "}": r"\}"})
# With this, libass finds a line's direction from its text, and orders it across changes of font.
_ANY_ENCODING = -1
_OUTLINED, _BOXED = 1, 4
_FRAME_MS = 100
"""The subtitles' clock runs this far for each frame, as it is too coarse for a frame's true time."""


class TextStyle(NamedTuple):
    size_px: float
    """The em."""
    anchor: Alignment
    """Which point of the text lies at its place."""
    colour: tuple[int, int, int] = (255, 255, 255)
    outline_px: float = 0
    """In black."""
    is_boxed: bool = False
    """The outline is then the margin of a dark box."""
    is_bold: bool = False


class PlacedText(NamedTuple):
    lines: Sequence[str]
    place_px: tuple[float, float]
    style: TextStyle
    frames: range = range(1)


class TextDrawer:
    def __init__(self, canvas: Size, pixel_format: str, texts: Sequence[PlacedText]) -> None:
        self._graph = _graph(canvas, pixel_format, texts)

    def drawn(self, frame: av.VideoFrame, number: int = 0) -> av.VideoFrame:
        """A copy, with the texts of the frame that has this number."""
        frame.pts, frame.time_base = number * _FRAME_MS + _FRAME_MS // 2, Fraction(1, 1000)
        self._graph.vpush(frame)
        return self._graph.vpull()


def _graph(canvas: Size, pixel_format: str, texts: Sequence[PlacedText]) -> av.filter.Graph:
    graph, fonts = av.filter.Graph(), set[Font]()
    graph.threads = 1
    script = pysubs2.SSAFile()
    script.info |= {"PlayResX": str(canvas[0]), "PlayResY": str(canvas[1]), "WrapStyle": "2", "YCbCr Matrix": "None"}
    styles = {style: f"style{number}" for number, style in enumerate({text.style for text in texts})}
    script.styles = {name: _ass_style(style) for style, name in styles.items()}
    for text in texts:
        lines = r"\N".join(_in_fonts(line, text.style, fonts) for line in text.lines)
        start_ms, end_ms = text.frames.start * _FRAME_MS, text.frames.stop * _FRAME_MS
        placed = rf"{{\pos({text.place_px[0]:.1f},{text.place_px[1]:.1f})}}{lines}"
        script.append(pysubs2.SSAEvent(start=start_ms, end=end_ms, style=styles[text.style], text=placed))
    with TemporaryDirectory(prefix="keyclip-text-") as folder:  # The filter reads it all as it starts.
        (fonts_folder := Path(folder, "fonts")).mkdir()
        for number, font in enumerate(fonts):
            (fonts_folder / str(number)).write_bytes(font.read())
        script.save(str(script_path := Path(folder, "text.ass")))
        source = graph.add_buffer(width=canvas[0], height=canvas[1], format=pixel_format, time_base=Fraction(1, 1000))
        drawing = graph.add("ass", filename=str(script_path), fontsdir=str(fonts_folder), shaping="complex")
        graph.link_nodes(source, drawing, graph.add("buffersink")).configure()
    return graph


def _ass_style(style: TextStyle) -> SSAStyle:
    return SSAStyle(
        primarycolor=Color(*style.colour),
        outlinecolor=Color(0, 0, 0, 255 * style.is_boxed),
        backcolor=Color(0, 0, 0, 50),
        bold=style.is_bold,
        borderstyle=_BOXED if style.is_boxed else _OUTLINED,
        outline=style.outline_px,
        shadow=0,
        alignment=style.anchor,
        encoding=_ANY_ENCODING,
    )


def _in_fonts(line: str, style: TextStyle, used: set[Font]) -> str:
    """The line as markup, with each run of letters in a font that has them. Those fonts are added to `used`."""
    runs = []
    for font, letters in groupby(one_line(line), lambda letter: font_for(letter, is_bold=style.is_bold)):
        used.add(font)
        size_px = style.size_px * line_height_em(font)
        runs.append(rf"{{\fn{font.family}\fs{size_px:.1f}}}" + "".join(letters).translate(_ESCAPES))
    return "".join(runs)
