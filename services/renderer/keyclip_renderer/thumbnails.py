"""Small copies of keyframes."""

import io

from PIL import Image

_LARGEST_SIZE = (640, 360)
_JPEG_QUALITY = 85


def thumbnail(jpeg: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(jpeg))
    picture.thumbnail(_LARGEST_SIZE)
    return picture


def to_jpeg(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return buffer.getvalue()
