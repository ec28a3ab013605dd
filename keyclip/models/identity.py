"""A model's id, for naming what is derived from it."""

import hashlib
from pathlib import Path

from keyclip.settings import Settings
from keyclip.storage.checksums import remembered_sha256


def model_id(name: str, settings: Settings) -> str:
    """A hub model goes by its name. A file or folder goes by its content, wherever and whenever it was copied."""
    if Path(name).is_file():
        return remembered_sha256(Path(name), settings)[:16]
    paths = sorted(path for path in Path(name).glob("[!.]*") if path.is_file())
    contents = [f"{path.name} {remembered_sha256(path, settings)}" for path in paths]
    return hashlib.sha256(repr(["" if contents else name, contents]).encode()).hexdigest()[:16]
