"""`--model` names a model of pictures or one of sentences. This tells which, and the other kind is the shipped one."""

import json
import zipfile
from pathlib import Path


def is_sentence_model(name: str) -> bool:
    """False for a file that cannot be read. Loading it as a model of pictures then gives the cause."""
    if not Path(name).is_file():
        return False
    from keyclip.arrays import load_arrays  # NumPy is slow to import.

    try:
        return bool(json.loads(load_arrays(Path(name))["description"].item())["kind"] == "sentences")
    except OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile:
        return False
