"""A result at a glance: the storyboard picture and the HTML report."""

import base64
import io
import math
import textwrap
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import jinja2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from keyclip.errors import given
from keyclip.schemas.summary import Clip, SummarisedVideo, Summary, clock

ReadFile = Callable[[str], bytes]

_TILE = (400, 225)
_MARGIN, _LINE, _TEXT_LINES, _LETTERS_A_LINE = 16, 21, 3, 46
_MOST_TILES = 120
_PLOT_POINTS = 1000


def storyboard(summary: Summary, read: ReadFile) -> bytes:
    """Of a long list of clips, the best."""
    numbered = sorted(enumerate(summary.clips, 1), key=lambda pair: -pair[1].score)[:_MOST_TILES]
    columns = min(len(numbered), max(math.ceil(math.sqrt(len(numbered))), 3), 6)
    width, height = _TILE[0] + _MARGIN, _TILE[1] + _MARGIN + _LINE * (_TEXT_LINES + 1) + 6
    sheet = Image.new(
        "RGB", (columns * width + _MARGIN, math.ceil(len(numbered) / columns) * height + _MARGIN), "white"
    )
    # Pillow's own font has no accents.
    (package,) = given(given(find_spec("matplotlib")).submodule_search_locations)
    draw, font = ImageDraw.Draw(sheet), ImageFont.truetype(Path(package, "mpl-data/fonts/ttf/DejaVuSans.ttf"), 15)
    for place, (number, clip) in enumerate(sorted(numbered, key=lambda pair: pair[0])):
        left, top = _MARGIN + place % columns * width, _MARGIN + place // columns * height
        if clip.keyframe:
            sheet.paste(ImageOps.pad(_thumbnail(read(clip.keyframe.path)), _TILE, color="#111"), (left, top))
        name = f"   {summary.videos[clip.video].name[:24]}" if len(summary.videos) > 1 else ""
        heading = f"{number}   {clock(clip.start_s)} to {clock(clip.end_s)}{name}"
        lines = textwrap.wrap(clip.text, _LETTERS_A_LINE, max_lines=_TEXT_LINES, placeholder="...")
        for row, line in enumerate([heading, *lines]):
            draw.text((left, top + _TILE[1] + 6 + row * _LINE), line, "#111" if row else "#666", font)
    return _jpeg(sheet)


def report(summary: Summary, name: str, read: ReadFile) -> bytes:
    def inline(clip: Clip) -> str:
        return base64.b64encode(_jpeg(_thumbnail(read(clip.keyframe.path)))).decode() if clip.keyframe else ""

    template: jinja2.Template = jinja2.Template(
        Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True
    )
    return template.render(summary=summary, name=name, clock=clock, inline=inline, outline=_outline).encode()


def _outline(video: SummarisedVideo) -> str:
    """SVG points in a box of the video's seconds by 100."""
    step = math.ceil(len(video.scores) / _PLOT_POINTS)
    peaks = np.maximum.reduceat(video.scores, range(0, len(video.scores), step))
    tops = (f"{(index + side) * step},{100 - 100 * peak:.0f}" for index, peak in enumerate(peaks) for side in (0, 1))
    return f"0,100 {' '.join(tops)} {len(peaks) * step},100"


def _thumbnail(jpeg: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(jpeg))
    picture.thumbnail((640, 360))
    return picture


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return buffer.getvalue()
