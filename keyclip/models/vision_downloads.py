"""Downloads and converts the vision models before a worker starts. Light to import."""

from keyclip.models.conversion import converted_folder
from keyclip.models.registry import model_name
from keyclip.settings import Settings


def fetch_detector(settings: Settings) -> None:
    converted_folder("detector", settings)


def fetch_image_encoder(settings: Settings) -> None:
    converted_folder("image_encoder", settings)


def fetch_embedder(settings: Settings) -> None:
    if model_name("embedder", settings) != model_name("image_encoder", settings):
        converted_folder("embedder", settings)
