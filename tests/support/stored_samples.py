"""Compares the present with the samples of released versions."""

import json

from tests.support.repository_paths import STORED

RELEASED_NAMES = json.loads((STORED / "public-names-1.json").read_text())
"""The commands, settings, calls and metrics of the first release."""


def holds(loaded, stored):
    """Later versions may add fields, and may drop none."""
    if isinstance(stored, dict):
        return all(key in loaded and holds(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(holds, loaded, stored, strict=True))
    return loaded == stored
