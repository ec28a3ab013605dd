"""Finds a pretrained model's folder, downloading it the first time."""

import os
import threading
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
    if Path(name).is_dir():
        return Path(name)
    pointer = settings.cache_dir / "models" / f"{model_id(name, settings)}.path"
    if pointer.exists() and (folder := Path(pointer.read_text())).is_dir():
        return folder

    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, of which Python warns when a worker is stopped.

    repository, _, revision = name.partition("@")
    try:
        downloaded = snapshot_download(
            repository, revision=revision or None, allow_patterns=_WANTED_FILES, ignore_patterns=["*/*"]
        )
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        detail = f"Cannot get the model {repository}: {cause} Check its name and the network, or name a folder."
        raise KeyclipError("model_unavailable", detail) from error
    with whole_file(pointer) as file:
        file.write(os.fsencode(downloaded))
    return Path(downloaded)
