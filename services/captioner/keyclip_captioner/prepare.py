"""What the caption worker needs on disk before it starts. Light to import."""

from keyclip.hub import model_folder
from keyclip.settings import Settings


def prepare(settings: Settings) -> None:
    model_folder(settings.captioner, settings)
