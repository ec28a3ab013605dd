"""Installs the build of PyTorch that suits this machine. On Linux, PyPI's brings 5 GB of CUDA libraries with it.

`./run` and the Dockerfile call this before anything else is installed, so it imports only the standard library:

    python -P pytorch_build.py PINS_FILE torch [torchvision]

What it leaves alone comes from PyPI, with the other packages.
"""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

PYPI_BUILD = "pypi"
PIP = [sys.executable, "-P", "-m", "pip", "--disable-pip-version-check"]
_OWN_INDEX = "https://download.pytorch.org/whl"
# A firewall that drops packets makes pip wait for each of the host's addresses in turn, hence the second limit.
_SILENCE_S, _LONGEST_LOOKUP_S = 4, 30
# PyTorch's own C++ tests, and the headers for compiling extensions: a quarter of the CPU build.
_UNUSED_PARTS = ("torch/test", "torch/bin/test_*", "torch/include")


def nvidia_driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


def suitable_build() -> str:
    """PyPI's builds for other systems have no CUDA. A driver without a GPU fails to start."""
    if sys.platform != "linux" or ((driver := nvidia_driver()) and driver.cuInit(0) == 0):
        return PYPI_BUILD
    return "cpu"


def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def installed_build() -> str:
    """PyTorch's own index marks its builds in their versions, as in 2.16.0+cpu."""
    return (installed_version("torch") or "").partition("+")[2] or PYPI_BUILD


def index_url(build: str) -> str:
    return f"{(os.environ.get('KEYCLIP_TORCH_INDEX') or _OWN_INDEX).rstrip('/')}/{build}"


def read_pins(text: str) -> dict[str, str]:
    """Each package's version, from a constraints file."""
    return dict(re.findall(r"(?m)^([\w.-]+)==([^\s;]+)", text))


def _is_at_pin(package: str, pins: Mapping[str, str]) -> bool:
    """In any build."""
    return (installed_version(package) or "").partition("+")[0] == pins[package]


def install(packages: list[str], pins: Mapping[str, str]) -> None:
    if not (missing := [package for package in packages if package in pins and not _is_at_pin(package, pins)]):
        return
    # A torchvision works only with the build of PyTorch that it was made for.
    settled = _requested_build() if "torch" in missing else installed_build()
    if (build := settled or suitable_build()) == PYPI_BUILD:
        return
    if not settled and not _is_offered(f"{pins['torch']}+{build}", index_url(build)):
        _say(
            "PyTorch's index cannot be reached, or has no CPU build for this machine. "
            "Taking the ordinary build, which works as well but needs 5 GB more."
        )
        return
    _say(f"Installing the {build} build of {' and '.join(missing)}.")
    wanted = [f"{package}=={pins[package]}+{build}" for package in missing]
    command = [*PIP, "install", "--no-deps", "--index-url", index_url(build), *wanted]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        other_way = f" To take the ordinary build, set KEYCLIP_TORCH_BUILD={PYPI_BUILD}." if "torch" in missing else ""
        sys.exit(f"The {build} build of {' and '.join(missing)} could not be installed. Try again.{other_way}")
    if "torch" in missing:
        _remove_unused_parts()


def _remove_unused_parts() -> None:
    packages = Path(sysconfig.get_path("platlib"))
    for path in (path for pattern in _UNUSED_PARTS for path in packages.glob(pattern)):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _requested_build() -> str | None:
    return None if (build := os.environ.get("KEYCLIP_TORCH_BUILD")) == "auto" else build


def _is_offered(version: str, index: str) -> bool:
    """Asked through pip, which knows the user's proxy and certificates, and which wheels fit this Python."""
    command = [*PIP, "index", "versions", "torch", "--index-url", index, "--retries=1", f"--timeout={_SILENCE_S}"]
    try:
        listing = subprocess.run(
            [*command, "--json", "--no-input"], capture_output=True, text=True, timeout=_LONGEST_LOOKUP_S, check=False
        )
    except subprocess.TimeoutExpired:
        return False
    return f'"{version}"' in listing.stdout


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    install(sys.argv[2:], read_pins(Path(sys.argv[1]).read_text()))
