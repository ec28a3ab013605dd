"""What the renderer needs on disk before it starts. Light to import."""

from keyclip.settings import Settings


def prepare(settings: Settings) -> None:
    settings.cache_dir.mkdir(parents=True, exist_ok=True)
