"""Keeps the copies of pretrained models that are converted for a faster runtime."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Literal

from filelock import FileLock

from keyclip.errors import KeyclipError
from keyclip.models.download import model_folder
from keyclip.models.identity import model_id
from keyclip.models.registry import MODELS, model_name
from keyclip.settings import Settings

Kind = Literal["detector", "embedder", "image_encoder", "text_encoder", "transcriber", "text_embedder", "captioner"]
# Programs of their own, so that workers never hold PyTorch.
_EXPORTERS: dict[Kind, str] = {
    "detector": "keyclip.models.openvino_conversion",
    "embedder": "keyclip.models.openvino_conversion",
    "image_encoder": "keyclip.models.openvino_conversion",
    "text_encoder": "keyclip.models.openvino_conversion",
    "captioner": "keyclip_captioner.captioner_conversion",
    "transcriber": "keyclip_speech.ctranslate2_conversion",
    "text_embedder": "keyclip_speech.ctranslate2_conversion",
}
# Only Transformers knows which of its models need these.
_LACKS_TIMM = re.compile(r"(?ims)^(ImportError|ModuleNotFoundError):.*\b(timm|torchvision)\b")


def converted_path(kind: Kind, settings: Settings) -> Path:
    """It exists once the model is converted."""
    return settings.cache_dir / "models" / f"{_layout(kind, settings)}-{model_id(model_name(kind, settings), settings)}"


def converted_folder(kind: Kind, settings: Settings) -> Path:
    """The model that the settings name, downloaded and converted if this is its first use."""
    if (folder := converted_path(kind, settings)).exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            _convert(kind, _layout(kind, settings), model_folder(model_name(kind, settings), settings), folder)
    return folder


def _layout(kind: Kind, settings: Settings) -> str:
    """The models that hold their quality in int8 are converted for one precision or the other."""
    return f"{kind}-int8" if kind in ("image_encoder", "captioner") and settings.precision == "auto" else kind


def _convert(kind: Kind, layout: str, source: Path, folder: Path) -> None:
    print(f"Preparing the {kind.replace('_', ' ')} for this machine. This happens once.", file=sys.stderr)
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    command = [sys.executable, "-P", "-m", _EXPORTERS[kind], layout, str(source), str(partial)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode and _LACKS_TIMM.search(result.stderr):
        from keyclip.install.extras import install_extra  # Few models need it, and every worker imports this module.

        install_extra("timm")
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        detail = f"KEYCLIP_{MODELS[kind].setting.upper()} names no usable {kind.replace('_', ' ')}: {cause}"
        raise KeyclipError("model_unavailable", detail)
    partial.rename(folder)
