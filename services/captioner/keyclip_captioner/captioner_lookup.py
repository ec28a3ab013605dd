"""What the caption worker needs on disk before it starts. Light to import."""

from pathlib import Path

from keyclip.models.conversion import converted_folder
from keyclip.models.download import model_folder
from keyclip.models.gpu_drivers import may_use_gpu
from keyclip.models.vision_downloads import fetch_image_encoder
from keyclip.models.visual_vocabulary import fetch_vectors
from keyclip.settings import Settings
from keyclip_captioner.trained.model_format import MANIFEST_FILE, CaptionerManifest, read_manifest
from keyclip_captioner.trained.tensorflow_install_check import require_tensorflow


def find_captioner(settings: Settings) -> tuple[Path, CaptionerManifest | None]:
    """The captioner's folder, with its manifest if `train-captioner` made it."""
    folder = model_folder(settings.captioner, settings)
    if (folder / "config.json").exists() and not (folder / MANIFEST_FILE).exists():
        return folder, None
    manifest = read_manifest(folder)
    require_tensorflow()
    return folder, manifest


def fetch_captioner(settings: Settings) -> None:
    """Where there may be a GPU, only loading it tells whether it has to be converted."""
    if find_captioner(settings)[1] is None and not may_use_gpu(settings):
        converted_folder("captioner", settings)


def fetch_picture_judge(settings: Settings) -> None:
    fetch_image_encoder(settings)
    fetch_vectors(settings)
