"""A model's id, for naming what is derived from it."""

import hashlib
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip.storage.checksums import remembered_sha256


def model_id(name: str, settings: Settings) -> str:
    """A hub model goes by its name. A file or folder goes by its content, wherever and whenever it was copied."""
    if Path(name).is_file():
        return _content_id(Path(name), settings)[:16]
    paths = sorted(path for path in Path(name).glob("[!.]*") if path.is_file())
    contents = [f"{path.name} {_content_id(path, settings)}" for path in paths]
    return hashlib.sha256(repr(["" if contents else name, contents]).encode()).hexdigest()[:16]


def _content_id(path: Path, settings: Settings) -> str:
    """If the model needs a file that cannot be read, loading it will say so, and only to the jobs that use it."""
    try:
        return remembered_sha256(path, settings)
    except OSError, KeyclipError:
        return "unreadable"
