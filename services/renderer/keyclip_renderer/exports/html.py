"""A report in one HTML file, with the notes, keyframes, scores and transcript."""

import base64
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import jinja2
import numpy as np

from keyclip.schemas.summary import SummarisedVideo, clock
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.notes_outline import notes_title, place_name, sections_of
from keyclip_renderer.thumbnails import thumbnail, to_jpeg

POSITION = 40

_PLOT_POINTS = 1000


def files(result: JobResult) -> Iterator[OutputFile]:
    def inline(path: str) -> str:
        return base64.b64encode(to_jpeg(thumbnail(result.read_file(path)))).decode()

    template: jinja2.Template = jinja2.Template(
        Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True
    )
    page = template.render(
        summary=result.summary,
        name=result.name,
        title=notes_title(result),
        sections=sections_of(result),
        place=partial(place_name, result),
        clock=clock,
        inline=inline,
        outline=_outline,
    )
    yield OutputFile("report.html", page.encode())


def _outline(video: SummarisedVideo) -> str:
    """SVG points in a box of the video's seconds by 100."""
    step = math.ceil(len(video.scores) / _PLOT_POINTS)
    peaks = np.maximum.reduceat(video.scores, range(0, len(video.scores), step))
    tops = (f"{(index + side) * step},{100 - 100 * peak:.0f}" for index, peak in enumerate(peaks) for side in (0, 1))
    return f"0,100 {' '.join(tops)} {len(peaks) * step},100"
