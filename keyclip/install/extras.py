"""Installs the libraries that few users need at their first use, into the environment that Keyclip runs in."""

import importlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from keyclip.errors import KeyclipError, missing_extra
from keyclip.install import pytorch_build

FirstUseExtra = Literal["sample", "timm", "train"]


def missing_packages(extra: str) -> list[Requirement]:
    return [needed for needed in _requirements(extra) if not pytorch_build.installed_version(needed.name)]


def install_extra(extra: FirstUseExtra) -> None:
    """Adds what is missing, and changes no package that is there."""
    if not (missing := missing_packages(extra)):
        return
    # Completing a smaller install would bring in PyTorch, and gigabytes are not fetched unasked.
    of_all = {needed.name for needed in _requirements("all")}
    if absent := [needed.name for needed in missing if needed.name in of_all]:
        raise missing_extra(ModuleNotFoundError(name=absent[0]))
    if not (installer := _installer()):
        raise _not_installed(missing, "Keyclip cannot add packages to its environment.")

    from filelock import FileLock

    with FileLock(Path(sysconfig.get_path("purelib")) / "keyclip-install.lock"):
        importlib.invalidate_caches()
        if missing := missing_packages(extra):  # Another worker may have been quicker.
            print(f"Installing {_names(missing)}. This happens once.", file=sys.stderr)
            _install(missing, installer)
    importlib.invalidate_caches()


def _requirements(extra: str) -> list[Requirement]:
    """The build has written out those of the extras that this one includes."""
    listed = map(Requirement, metadata.requires("keyclip") or ())
    return [needed for needed in listed if not needed.marker or needed.marker.evaluate({"extra": extra})]


def _installer() -> list[str] | None:
    """An environment that uv made has no pip."""
    if not os.access(sysconfig.get_path("purelib"), os.W_OK):
        return None
    if find_spec("pip"):
        return [*pytorch_build.PIP, "install", "--no-input"]
    return [uv, "pip", "install", "--python", sys.executable] if (uv := shutil.which("uv")) else None


def _install(missing: list[Requirement], installer: list[str]) -> None:
    """What is installed stays. The rest gets the pinned versions, or where those do not fit, any that do."""
    pins = pytorch_build.read_pins(metadata.distribution("keyclip").read_text("extra_metadata/constraints.txt") or "")
    for arguments in _install_steps(missing):
        command, installed = [*installer, *arguments], _installed_versions()
        if _failure(command, pins | installed) and (cause := _failure(command, installed)):
            raise _not_installed(missing, f"The installation failed ({cause}).")


def _failure(command: list[str], versions: dict[str, str]) -> str | None:
    """Runs the installer with these versions as its constraints, and gives its last line if it fails."""
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as constraints:
        constraints.writelines(f"{name}=={version}\n" for name, version in versions.items())
        constraints.flush()
        result = subprocess.run([*command, "-c", constraints.name], capture_output=True, text=True, check=False)
    last_line = result.stderr.strip().rpartition("\n")[2].strip().removeprefix("ERROR: ").rstrip(".")
    return (last_line or f"exit status {result.returncode}") if result.returncode else None


def _install_steps(missing: list[Requirement]) -> list[list[str]]:
    """A torchvision made for another build of PyTorch fails to import, and Transformers fails with it."""
    steps = [[f"{needed.name}{needed.specifier}" for needed in missing]]
    build = pytorch_build.installed_build()
    if build != pytorch_build.PYPI_BUILD and any(needed.name == "torchvision" for needed in missing):
        steps.insert(0, ["--index-url", pytorch_build.index_url(build), "torchvision"])
    return steps


def _installed_versions() -> dict[str, str]:
    """Of two copies, the first on the path counts."""
    found = reversed(list(metadata.distributions()))
    return {canonicalize_name(package.name): package.version for package in found if package.name}


def _not_installed(missing: list[Requirement], cause: str) -> KeyclipError:
    commands = " && ".join(shlex.join(["pip", "install", *arguments]) for arguments in _install_steps(missing))
    # The address of a mirror can hold a password, and this message reaches the clients of a server.
    if os.environ.get("KEYCLIP_TORCH_INDEX"):
        commands = commands.replace(pytorch_build.index_url(""), "$KEYCLIP_TORCH_INDEX/")
    return KeyclipError("missing_extra", f"This needs {_names(missing)}. {cause} To install by hand, run: {commands}")


def _names(packages: list[Requirement]) -> str:
    return ", ".join(needed.name for needed in packages)
