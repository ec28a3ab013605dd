"""Keeps a half-precision copy of a model whose weights are stored in float32.

Loading the original maps all of it and then converts it, which takes three times the memory that the model needs.
The copy is mapped as it is, so it also loads sooner, and processes share it.
"""

import shutil
import sys
from pathlib import Path

import torch
from filelock import FileLock
from safetensors import safe_open
from safetensors.torch import save_file

from keyclip.models.identity import model_id
from keyclip.settings import Settings

_WEIGHTS_FILE = "model.safetensors"


def weights_folder(folder: Path, dtype: torch.dtype, settings: Settings) -> Path:
    """The model's own folder, unless a copy would be smaller."""
    if dtype == torch.float32 or not _is_float32(folder / _WEIGHTS_FILE):
        return folder
    name = f"captioner-{model_id(settings.captioner, settings)}-{str(dtype).removeprefix('torch.')}"
    copy = settings.cache_dir / "models" / name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(copy.with_suffix(".lock")):
            if not copy.exists():
                _write_copy(folder, copy, dtype)
    return copy


def _is_float32(path: Path) -> bool:
    if not path.exists():
        return False
    with safe_open(path, "pt") as weights:
        return all(weights.get_slice(name).get_dtype() == "F32" for name in weights.keys())  # noqa: SIM118


def _write_copy(folder: Path, copy: Path, dtype: torch.dtype) -> None:
    print("Preparing the captioner for this machine. This happens once.", file=sys.stderr)
    partial = copy.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    for config in folder.glob("*config.json"):
        shutil.copyfile(config, partial / config.name)
    with safe_open(folder / _WEIGHTS_FILE, "pt") as weights:
        names = weights.keys()
    converted = {}
    for name in names:
        with safe_open(folder / _WEIGHTS_FILE, "pt") as weights:  # Anew, so that what was read does not stay mapped.
            converted[name] = weights.get_tensor(name).to(dtype)
    save_file(converted, partial / _WEIGHTS_FILE, {"format": "pt"})
    partial.rename(copy)
