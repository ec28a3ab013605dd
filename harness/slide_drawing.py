"""Draws the slides of made-up lectures, for benchmarks and tests."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from keyclip.arrays import Pixels
from keyclip_renderer.fonts import font_path


def draw_slide(heading: str, bullets: Sequence[str], height_px: int = 720, footer: str = "") -> Pixels:
    """16:9. The lower right corner stays free for a webcam."""
    picture = Image.new("RGB", (height_px * 16 // 9, height_px), "white")

    def write(text: str, left: float, top: float, size: float, colour: str) -> None:
        font = ImageFont.truetype(font_path(), round(size * height_px))
        ImageDraw.Draw(picture).text((left * height_px, top * height_px), text, colour, font)

    write(heading, 0.1, 0.08, 0.07, "navy")
    for number, bullet in enumerate(bullets):
        write(f"\u2022 {bullet}", 0.14, 0.25 + 0.1 * number, 0.045, "black")
    write(footer, 0.1, 0.94, 0.03, "grey")
    return np.array(picture)
