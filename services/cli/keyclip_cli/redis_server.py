"""The private Redis of `keyclip serve`."""

import shutil
from pathlib import Path

from keyclip.settings import Settings
from keyclip_cli import conda

_PACKAGE = "redis-server >=7.2,<9"


def redis_command(settings: Settings, socket: Path) -> list[str]:
    """It listens only on a socket that other users cannot reach, and logs each change before it answers."""
    folder = settings.data_dir / "redis"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = {
        "port": 0,
        "unixsocket": socket,
        "unixsocketperm": 700,
        "dir": folder,
        "appendonly": "yes",
        "appendfsync": "always",
        "save": "",
        "logfile": "redis.log",
    }
    return [
        str(redis_program(settings)),
        *(part for name, value in options.items() for part in (f"--{name}", str(value))),
    ]


def redis_program(settings: Settings) -> Path:
    """The one on PATH, or conda-forge's, fetched once."""
    prefix = settings.cache_dir / "redis"
    # Once fetched it stays in use, because an older one that turns up on PATH could not read its files.
    if not conda.is_fetched(prefix) and (on_path := shutil.which("redis-server")):
        return Path(on_path)
    conda.fetch(_PACKAGE, prefix)
    return prefix / "bin" / "redis-server"
