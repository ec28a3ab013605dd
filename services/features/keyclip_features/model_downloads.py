"""Downloads and converts the feature worker's models before it starts. Light to import."""

from keyclip.models.conversion import converted_folder
from keyclip.settings import Settings


def fetch_detector(settings: Settings) -> None:
    converted_folder("detector", settings)


def fetch_embedder(settings: Settings) -> None:
    converted_folder("embedder", settings)
