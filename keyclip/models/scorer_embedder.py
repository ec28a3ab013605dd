"""Which embedder to measure with when no setting names one: the one that the scorer was trained with."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

from keyclip.settings import DEFAULT_IMAGE_TEXT_MODEL, Settings


@cache
def scorer_embedder(settings: Settings) -> str:
    """A model file that cannot be read is for the classifier to report."""
    if settings.model not in ("default", "label-free"):
        from keyclip.arrays import load_arrays  # NumPy is slow to import.

        with suppress(OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile):
            return str(json.loads(load_arrays(Path(settings.model))["description"].item())["embedder"])
    return DEFAULT_IMAGE_TEXT_MODEL
