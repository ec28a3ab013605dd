"""What the feature worker needs on disk before it starts. Light to import."""

from keyclip.settings import Settings
from keyclip_features.conversion import converted_folder


def prepare(settings: Settings) -> None:
    converted_folder("detector", settings)
    converted_folder("embedder", settings)
