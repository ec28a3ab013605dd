"""Installs each extra alone in an environment of its own, as deploy/Dockerfile does. They share files by hard links."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

UV = Path(sys.executable).with_name("uv")


def install_extras(source: Path, extras: Iterable[str], folder: Path) -> dict[str, Path]:
    """Environments that are in the folder already are brought up to date."""

    def uv(*arguments: object) -> None:
        # The second is for OpenTimelineIO, which has no wheel for this Python.
        variables = {"UV_CACHE_DIR": str(folder / "cache"), "CMAKE_ARGS": "-DPYBIND11_FINDPYTHON=ON"}
        subprocess.run([UV, "--quiet", *map(str, arguments)], cwd=source, env=os.environ | variables, check=True)

    environments = {extra: folder / extra for extra in extras}
    with tempfile.TemporaryDirectory() as built:
        uv("build", "--wheel", "--python", sys.executable, "--out-dir", built)
        (wheel,) = Path(built).glob("*.whl")
        for extra, environment in environments.items():
            uv("venv", "--allow-existing", "--python", sys.executable, environment)
            options = ["--python", environment, "--exact", "--reinstall-package=keyclip", "-c", "constraints.txt"]
            uv("pip", "install", *options, f"{wheel}[{extra}]")
    return environments
