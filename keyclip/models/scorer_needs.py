"""How a video has to be measured for the scorer: as those that it was trained on were."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from keyclip.options import Sampling
from keyclip.settings import DEFAULT_IMAGE_TEXT_MODEL, Settings


def scorer_embedder(settings: Settings) -> str:
    return str(_own_description(settings).get("embedder", DEFAULT_IMAGE_TEXT_MODEL))


def scorer_sampling(settings: Settings) -> Sampling:
    """`auto` leaves it to the job."""
    description = _own_description(settings)
    return "full" if "embedder" in description and description.get("sampling") != "auto" else "auto"


@cache
def _own_description(settings: Settings) -> dict[str, Any]:
    """That of the user's model. A file that cannot be read is for the classifier to report."""
    if settings.model not in ("default", "label-free"):
        from keyclip.arrays import load_arrays  # NumPy is slow to import.

        with suppress(OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile):
            return dict(json.loads(load_arrays(Path(settings.model))["description"].item()))
    return {}
