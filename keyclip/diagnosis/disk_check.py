"""Whether Keyclip's folders can be written, and have room for the models that are still to come."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from keyclip.diagnosis.findings import Finding, note, ok, problem
from keyclip.diagnosis.model_check import pretrained_models
from keyclip.models.registry import MODELS
from keyclip.settings import Settings

# Each default model's download and its converted copy. A user's own model is of unknown size, and counts as nothing.
_DEFAULT_SIZES_GB = {
    "detector": (0.17, 0.17),
    "image_encoder": (0.82, 0.10),
    "text_encoder": (0, 0.45),
    "transcriber": (0.29, 0.08),
    "text_embedder": (0.09, 0.09),
    "captioner": (2.03, 0.66),
}
# Below the first, not even a short video's results fit. The second holds the cache of features and a long reel.
_LEAST_SPARE_GB, _COMFORTABLE_SPARE_GB = 0.05, 5


class _Folder(NamedTuple):
    role: str
    variable: str
    path: Path
    coming_gb: float = 0


def check_disk(settings: Settings) -> Iterator[Finding]:
    folders = [_Folder("data folder", "KEYCLIP_DATA_DIR", settings.data_dir), *_model_folders(settings)]
    refusals = {folder: write_refusal(folder.path) for folder in folders}
    coming_gb: dict[int, float] = defaultdict(float)
    for folder in folders:
        if not refusals[folder]:
            coming_gb[_device(folder.path)] += folder.coming_gb
    for folder in folders:
        if cause := refusals[folder]:
            detail = f"The {folder.role}, {folder.path}, cannot be written: {cause}."
            yield problem("disk", detail, f"Give this user the right to write there, or set {folder.variable}.")
        else:
            yield _check_room(folder, coming_gb[_device(folder.path)])


def write_refusal(folder: Path) -> str | None:
    """Why no file can be made in it. The folder is not created to find out."""
    try:
        with tempfile.TemporaryFile(dir=_nearest_existing(folder)):
            return None
    except OSError as error:
        return error.strerror or str(error)


def _model_folders(settings: Settings) -> list[_Folder]:
    """Hugging Face's cache is listed only while a model is missing from it, as it may be read-only after that."""
    cache = _Folder("cache", "KEYCLIP_CACHE_DIR", settings.cache_dir)
    if not (models := pretrained_models(settings)):
        return [cache]

    from huggingface_hub.constants import HF_HUB_CACHE

    from keyclip.models.conversion import converted_path
    from keyclip.models.download import folder_on_disk

    downloads_gb, conversions_gb = [], []
    for name, kinds in models.items():
        is_default = name == Settings.model_fields[MODELS[kinds[0]].setting].default
        for kind in (kind for kind in kinds if not converted_path(kind, settings).exists()):
            download_gb, converted_gb = _DEFAULT_SIZES_GB[kind] if is_default and kind != "embedder" else (0, 0)
            conversions_gb.append(converted_gb)
            if not folder_on_disk(name, settings):
                downloads_gb.append(download_gb)
    downloads = _Folder("folder for downloads", "HF_HOME", Path(HF_HUB_CACHE), sum(downloads_gb))
    return [cache._replace(coming_gb=sum(conversions_gb)), *[downloads] * bool(downloads_gb)]


def _check_room(folder: _Folder, coming_gb: float) -> Finding:
    free_gb = shutil.disk_usage(_nearest_existing(folder.path)).free / 1e9
    detail = f"The {folder.role}, {folder.path}, has {free_gb:.1f} GB free."
    if coming_gb:
        detail += f" Models will take {coming_gb:.1f} GB of that."
    if free_gb - coming_gb >= _COMFORTABLE_SPARE_GB:
        return ok("disk", detail)
    remedy = f"Free some space, or set {folder.variable} to a folder on another disk."
    if free_gb - coming_gb < _LEAST_SPARE_GB:
        return problem("disk", detail, remedy)
    return note("disk", detail, f"Long videos may not fit. {remedy}")


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))


def _device(folder: Path) -> int:
    return _nearest_existing(folder).stat().st_dev
