"""Fetches a program from conda-forge, without root."""

import asyncio
import sys
from pathlib import Path

from filelock import FileLock

from keyclip.errors import KeyclipError
from keyclip.install.fetched_programs import completion_mark


def fetch(package: str, prefix: Path) -> None:
    """Install a package, given with its version range, into a folder of its own. Does nothing the second time."""
    prefix = prefix.resolve()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        if not completion_mark(prefix).exists():
            print(f"Fetching {package.split()[0]} from conda-forge. This happens once.", file=sys.stderr)
            asyncio.run(_install(package, prefix))
            completion_mark(prefix).touch()


async def _install(package: str, prefix: Path) -> None:
    import rattler

    try:
        packages = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(packages, prefix, show_progress=sys.stderr.isatty())
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise KeyclipError("unavailable", f"Cannot fetch {package} ({cause}). Install it yourself, on PATH.") from error
