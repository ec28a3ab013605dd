"""The private Redis of `keyclip serve`."""

import asyncio
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from keyclip.errors import KeyclipError
from keyclip.settings import Settings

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
    prefix = (settings.cache_dir / "redis").resolve()
    # Once fetched it stays in use, because an older one that turns up on PATH could not read its files.
    if not (prefix / "complete").exists():
        if on_path := shutil.which("redis-server"):
            return Path(on_path)
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            print("Fetching Redis from conda-forge. This happens once.", file=sys.stderr)
            asyncio.run(_install(prefix))
            (prefix / "complete").touch()
    return prefix / "bin" / "redis-server"


async def _install(prefix: Path) -> None:
    import rattler

    try:
        packages = await rattler.solve(["conda-forge"], [_PACKAGE], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(packages, prefix, show_progress=sys.stderr.isatty())
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        detail = f"Cannot fetch Redis ({cause}). Install redis-server, or set KEYCLIP_REDIS_URL."
        raise KeyclipError("unavailable", detail) from error
