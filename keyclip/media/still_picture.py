"""Decodes a picture file as a viewer shows it."""

import math
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from keyclip.errors import KeyclipError

PICTURE_ERRORS = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)
"""What Pillow raises for a file that it cannot decode."""

_LARGEST_NEEDED = (1024, 1024)


def decode_picture(
    source: Path | BinaryIO, formats: tuple[str, ...] | None = None, most_pixels: float = math.inf
) -> Image.Image:
    """Upright and in RGB, with white behind whatever is transparent."""
    # It warns of odd metadata, and of large pictures.
    with warnings.catch_warnings(action="ignore"), Image.open(source, formats=formats) as stored:
        stored.draft("RGB", _LARGEST_NEEDED)  # JPEG can decode straight to a smaller size.
        if stored.width * stored.height > most_pixels:
            raise KeyclipError("invalid_picture", f"The picture has over {most_pixels:,} pixels. Save a smaller copy.")
        picture = ImageOps.exif_transpose(stored)
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")
