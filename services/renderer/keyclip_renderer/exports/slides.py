"""The slides as a PDF whose text can be searched."""

import io
from collections.abc import Iterator
from typing import Final

from reportlab import rl_config
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.fonts import font_path
from keyclip_renderer.notes_outline import notes_title, place_name

POSITION = 36

_PAGE_WIDTH_PT = 960
_FONT, _LARGEST_FONT_PT = "DejaVuSans", 18
_INVISIBLE: Final = 3

rl_config.useA85 = 0  # It would make each picture a quarter larger.
pdfmetrics.registerFont(TTFont(_FONT, font_path()))


def files(result: JobResult) -> Iterator[OutputFile]:
    if not result.summary.slides:
        return
    pdf = Canvas(buffer := io.BytesIO(), invariant=True)
    pdf.setTitle(notes_title(result))
    for slide in result.summary.slides:
        picture, lines = ImageReader(io.BytesIO(result.read_file(slide.path))), slide.text.splitlines()
        width_px, height_px = picture.getSize()
        height_pt = _PAGE_WIDTH_PT * height_px / width_px
        pdf.setPageSize((_PAGE_WIDTH_PT, height_pt))
        pdf.drawImage(picture, 0, 0, _PAGE_WIDTH_PT, height_pt)
        _add_hidden_text(pdf, lines, height_pt)
        pdf.bookmarkPage(slide.path)
        pdf.addOutlineEntry(" ".join([place_name(result, slide.video, slide.start_s), *lines[:1]]), slide.path)
        pdf.showPage()
    pdf.save()
    yield OutputFile("slides.pdf", buffer.getvalue())


def _add_hidden_text(pdf: Canvas, lines: list[str], height_pt: float) -> None:
    size_pt = min(_LARGEST_FONT_PT, height_pt / (len(lines) + 1))
    text = pdf.beginText(0, height_pt - size_pt)
    text.setFont(_FONT, size_pt, leading=size_pt)
    text.setTextRenderMode(_INVISIBLE)
    text.textLines(lines)
    pdf.drawText(text)
