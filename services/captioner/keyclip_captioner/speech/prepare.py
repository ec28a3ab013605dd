"""What the speech worker needs on disk before it starts."""

from keyclip.settings import Settings


def prepare(_settings: Settings) -> None:
    """Nothing: those who never transcribe or query should not have to download the models."""
