"""The private Redis of `keyclip serve`."""

from itertools import takewhile
from pathlib import Path

from keyclip.errors import given
from keyclip.install.fetched_programs import installed_redis, redis_prefix
from keyclip.settings import Settings
from keyclip_cli.serve import conda_download

REDIS_PACKAGE = "redis-server >=7.2,<9"
_LOG_FILE = "redis.log"
_FAULT_MARK = " # "
_MOST_FAULT_LINES = 3


def redis_folder(settings: Settings) -> Path:
    return settings.data_dir / "redis"


def redis_command(settings: Settings, socket: Path) -> list[str]:
    """It listens only on a socket that other users cannot reach, and logs each change before it answers."""
    folder = redis_folder(settings)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = {
        "port": 0,
        "unixsocket": socket,
        "unixsocketperm": 700,
        "dir": folder,
        "appendonly": "yes",
        "appendfsync": "always",
        "save": "",
        "logfile": _LOG_FILE,
    }
    return [
        str(redis_program(settings)),
        *(part for name, value in options.items() for part in (f"--{name}", str(value))),
    ]


def last_words(settings: Settings) -> str:
    """The end of its log, which is the only place where it says why it stopped."""
    log = redis_folder(settings) / _LOG_FILE
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    faults = list(takewhile(lambda line: _FAULT_MARK in line, reversed(lines)))[:_MOST_FAULT_LINES]
    said = " ".join(word for line in reversed(faults) for word in line.partition(_FAULT_MARK)[2].split())
    return f"{log} ends: {said}" if said else f"{log} gives no cause."


def redis_program(settings: Settings) -> Path:
    """The one on PATH, or conda-forge's, fetched once."""
    if not installed_redis(settings):
        conda_download.fetch(REDIS_PACKAGE, redis_prefix(settings))
    return given(installed_redis(settings))
