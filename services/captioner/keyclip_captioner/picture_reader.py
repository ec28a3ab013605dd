"""Opens picture files as a viewer shows them."""

from pathlib import Path

from PIL import Image, UnidentifiedImageError

from keyclip.errors import KeyclipError
from keyclip.media.still_picture import PICTURE_ERRORS, decode_picture


def read_picture(path: Path) -> Image.Image:
    try:
        return decode_picture(path)
    except UnidentifiedImageError:
        raise KeyclipError("invalid_picture", f"{path} is not a picture in a known format.") from None
    except PICTURE_ERRORS as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise KeyclipError("invalid_picture", f"{path} cannot be read: {cause}.") from None
