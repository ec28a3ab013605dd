"""What the caption worker needs on disk before it starts. Light to import."""

from pathlib import Path

from keyclip.models.download import model_folder
from keyclip.settings import Settings
from keyclip_captioner.trained.extra import require_extra
from keyclip_captioner.trained.folder import DESCRIPTION_FILE, Description, read_description


def find_captioner(settings: Settings) -> tuple[Path, Description | None]:
    """The captioner's folder, with its description if `train-captioner` made it."""
    folder = model_folder(settings.captioner, settings)
    if (folder / "config.json").exists() and not (folder / DESCRIPTION_FILE).exists():
        return folder, None
    description = read_description(folder)
    require_extra()
    return folder, description
