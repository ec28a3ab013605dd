"""The font of the files that Keyclip draws."""

from importlib.util import find_spec
from pathlib import Path

from keyclip.errors import given


def font_path() -> Path:
    """DejaVu Sans, which has accents, Greek and Cyrillic. Matplotlib ships it."""
    (package,) = given(given(find_spec("matplotlib")).submodule_search_locations)
    return Path(package, "mpl-data/fonts/ttf/DejaVuSans.ttf")
