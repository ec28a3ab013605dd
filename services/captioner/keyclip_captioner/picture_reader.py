"""Opens picture files as a viewer shows them."""

import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from keyclip.errors import KeyclipError

_LARGEST_NEEDED = (1024, 1024)


def read_picture(path: Path) -> Image.Image:
    try:
        return decode_picture(path)
    except UnidentifiedImageError:
        raise KeyclipError("invalid_picture", f"{path} is not a picture in a known format.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise KeyclipError("invalid_picture", f"{path} cannot be read: {cause}.") from None


def decode_picture(source: Path | BinaryIO) -> Image.Image:
    """Upright and in RGB, with white behind whatever is transparent."""
    # It warns of odd metadata, and of large pictures.
    with warnings.catch_warnings(action="ignore"), Image.open(source) as stored:
        stored.draft("RGB", _LARGEST_NEEDED)  # JPEG can decode straight to a smaller size.
        picture = ImageOps.exif_transpose(stored)
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")
