"""What the feature worker needs on disk before it starts. Light to import."""

from keyclip.models.conversion import converted_folder
from keyclip.settings import Settings


def prepare(settings: Settings) -> None:
    converted_folder("detector", settings)
    converted_folder("embedder", settings)
