"""What the renderer needs on disk before it starts. Light to import."""

from keyclip.settings import Settings


def prepare(_settings: Settings) -> None:
    """Nothing: it has no model."""
