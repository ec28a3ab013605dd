"""One picture of the clips' keyframes, with their times and words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import av
from PIL import Image, ImageOps
from pysubs2 import Alignment
from rich.console import Console
from rich.text import Text

from keyclip.schemas.summary import Clip, Summary, clock
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.text_drawing import PlacedText, TextDrawer, TextStyle
from keyclip_renderer.thumbnails import thumbnail, to_jpeg

POSITION = 30


@dataclass(frozen=True)
class Grid:
    """Each tile has a keyframe, and under it a heading and the clip's words."""

    most_tiles: int = 120
    """Of more clips, the best are shown."""
    fewest_columns: int = 3
    most_columns: int = 6
    """Between the two, the grid has about as many columns as rows."""
    picture_size_px: tuple[int, int] = (400, 225)
    margin_px: int = 16
    text_gap_px: int = 6
    font_px: int = 15
    line_px: int = 21
    text_lines: int = 3
    line_columns: int = 48
    """A Chinese character takes two."""
    name_letters: int = 24
    """Of the video's name in a heading."""


GRID = Grid()
_DARK, _GREY = (17, 17, 17), (102, 102, 102)


def files(result: JobResult) -> Iterator[OutputFile]:
    if result.summary.keyframe_paths:
        yield OutputFile("storyboard.jpg", to_jpeg(_storyboard(result)))


def _storyboard(result: JobResult) -> Image.Image:
    clips = dict(enumerate(result.summary.clips, 1))
    shown = sorted(sorted(clips, key=lambda number: -clips[number].score)[: GRID.most_tiles])
    columns = min(len(shown), max(math.ceil(math.sqrt(len(shown))), GRID.fewest_columns), GRID.most_columns)
    rows = math.ceil(len(shown) / columns)
    text_top = GRID.picture_size_px[1] + GRID.text_gap_px
    tile_width = GRID.picture_size_px[0] + GRID.margin_px
    tile_height = text_top + GRID.line_px * (GRID.text_lines + 1) + GRID.margin_px
    sheet = Image.new("RGB", (columns * tile_width + GRID.margin_px, rows * tile_height + GRID.margin_px), "white")
    texts = []
    for place, number in enumerate(shown):
        row, column = divmod(place, columns)
        left, top = GRID.margin_px + column * tile_width, GRID.margin_px + row * tile_height
        if keyframe := clips[number].keyframe:
            picture = thumbnail(result.read_file(keyframe.path))
            sheet.paste(ImageOps.pad(picture, GRID.picture_size_px, color=_DARK), (left, top))
        for index, line in enumerate(_text_lines(result.summary, number, clips[number])):
            style = TextStyle(GRID.font_px, Alignment.MIDDLE_LEFT, _DARK if index else _GREY)
            texts.append(PlacedText([line], (left, top + text_top + (index + 0.5) * GRID.line_px), style))
    return TextDrawer(sheet.size, "rgb24", texts).drawn(av.VideoFrame.from_image(sheet)).to_image()


def _text_lines(summary: Summary, number: int, clip: Clip) -> list[str]:
    name = f" · {summary.videos[clip.video].name[: GRID.name_letters]}" if len(summary.videos) > 1 else ""
    heading = f"{number} · {clock(clip.start_s)} to {clock(clip.end_s)}{name}"
    headings = [heading, clip.shown_clock] if clip.clock else [heading]
    lines = [*headings, *(line.plain.strip() for line in Text(clip.text).wrap(Console(), GRID.line_columns))]
    *shown, last = lines[: GRID.text_lines + 1]
    return [*shown, last + "\N{HORIZONTAL ELLIPSIS}" * (len(lines) > GRID.text_lines + 1)]
