"""The samples of what released versions stored."""

from pathlib import Path

STORED = Path(__file__).parents[1] / "stored"


def holds(loaded, stored):
    """Later versions may add fields, and may drop none."""
    if isinstance(stored, dict):
        return all(key in loaded and holds(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(holds, loaded, stored))
    return loaded == stored
