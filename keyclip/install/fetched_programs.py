"""Finds the programs that Keyclip fetches for itself."""

import shutil
from pathlib import Path

from keyclip.settings import Settings


def completion_mark(prefix: Path) -> Path:
    """It is written once all of a program has arrived in its folder."""
    return prefix / "complete"


def redis_prefix(settings: Settings) -> Path:
    return settings.cache_dir / "redis"


def installed_redis(settings: Settings) -> Path | None:
    """Once one is fetched it stays in use, because an older one that turns up on PATH could not read its files."""
    if completion_mark(redis_prefix(settings)).exists():
        return redis_prefix(settings) / "bin" / "redis-server"
    return Path(on_path) if (on_path := shutil.which("redis-server")) else None
