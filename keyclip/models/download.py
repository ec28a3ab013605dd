"""Finds a pretrained model's folder, downloading it the first time."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.models.identity import model_id
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Repositories also hold pickles, and copies of the weights for other runtimes.
_WANTED_FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]


def model_folder(name: str, settings: Settings) -> Path:
    """`name` is a folder, or `owner/model` with an optional `@revision`. A finished download needs no network."""
    if folder := _known_folder(name, settings):
        return folder

    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, of which Python warns when a worker is stopped.

    try:
        downloaded = _snapshot(name, is_local=False)
    except Exception as error:
        repository, cause = name.partition("@")[0], str(error).strip().partition("\n")[0]
        detail = f"Cannot get the model {repository}: {cause} Check its name and the network, or name a folder."
        raise KeyclipError("model_unavailable", detail) from error
    with whole_file(_pointer(name, settings)) as file:
        file.write(os.fsencode(downloaded))
    return Path(downloaded)


def folder_on_disk(name: str, settings: Settings) -> Path | None:
    """Uses no network. Hugging Face's cache can hold a model that Keyclip has not used here, as when it was copied."""
    with suppress(OSError, ValueError):
        return _known_folder(name, settings) or Path(_snapshot(name, is_local=True))
    return None


def _known_folder(name: str, settings: Settings) -> Path | None:
    if Path(name).is_dir():
        return Path(name)
    pointer = _pointer(name, settings)
    return folder if pointer.exists() and (folder := Path(pointer.read_text())).is_dir() else None


def _pointer(name: str, settings: Settings) -> Path:
    return settings.cache_dir / "models" / f"{model_id(name, settings)}.path"


def _snapshot(name: str, *, is_local: bool) -> str:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    return snapshot_download(
        repository,
        revision=revision or None,
        allow_patterns=_WANTED_FILES,
        ignore_patterns=["*/*"],
        local_files_only=is_local,
    )
