"""Writes results for the user, and never over a file that Keyclip did not write, or that the user has edited."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.stores import whole_file

_RECEIPT = ".keyclip-files.json"
_SUFFIX = ".keyclip"
_MAX_NAME_BYTES = 255


class OutputFolder:
    """A receipt in the folder holds the checksums of the files that Keyclip wrote there."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self, names: Iterable[str]) -> None:
        """Refuse now what would be refused after the work."""
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if os.path.lexists(folder))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise KeyclipError(
                "bad_output", f"{nearest} is not a folder that can be written to. Choose another with -o."
            )
        receipt = self._receipt()
        for name in names:
            if os.path.lexists(self.path / name) and not self._is_ours(name, receipt):
                raise _not_ours(self.path / name)

    def write(self, names: Sequence[str], read: Callable[[str], bytes]) -> None:
        """Replace an earlier result, if there is one, by these files."""
        if any(not (self.path / name).resolve().is_relative_to(self.path.resolve()) for name in names):
            raise KeyclipError("bad_output", f"A file of the result would land outside {self.path}.")
        self.check(names)
        earlier, contents = self._receipt(), {name: read(name) for name in names}
        current = {name: [hashlib.sha256(data).hexdigest()] for name, data in contents.items()}
        # Both versions count as ours until all are written, so that an interruption leaves no strangers.
        self._write_receipt({name: earlier.get(name, []) + current.get(name, []) for name in earlier | current})
        for name, data in contents.items():
            with whole_file(self.path / name) as file:
                file.write(data)
        for name in earlier.keys() - current.keys():
            if self._is_ours(name, earlier):
                (self.path / name).unlink()
        self._write_receipt(current)

    def _is_ours(self, name: str, receipt: dict[str, list[str]]) -> bool:
        path = self.path / name
        inside = path.resolve() == self.path.resolve() / name
        return inside and path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() in receipt.get(name, [])

    def _receipt(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads((self.path / _RECEIPT).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _write_receipt(self, receipt: dict[str, list[str]]) -> None:
        with whole_file(self.path / _RECEIPT) as file:
            file.write(json.dumps(receipt).encode())


def result_folders(videos: Sequence[Path], output: Path | None) -> list[OutputFolder]:
    """`output` itself for one video. Otherwise NAME.keyclip for each, numbered where names repeat."""
    if output and len(videos) == 1:
        return [OutputFolder(output)]
    folders, taken = [], set()
    for video in videos:
        stem = os.fsencode(video.stem)[: _MAX_NAME_BYTES - len(_SUFFIX) - 6].decode(errors="ignore")
        names = (f"{stem}{f'-{number}' if number > 1 else ''}{_SUFFIX}" for number in range(1, len(videos) + 1))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        folders.append(OutputFolder((output or Path()) / name))
    return folders


def check_new_file(path: Path) -> None:
    """For commands that write one file, which has no receipt to say who wrote it."""
    if os.path.lexists(path):
        raise KeyclipError("bad_output", f"{path} exists already. Delete it, or choose another name.")
    OutputFolder(path.parent).check([])


def _not_ours(path: Path) -> KeyclipError:
    detail = f"{path} was not written by Keyclip, or has been edited since. Move it away, or choose a folder with -o."
    return KeyclipError("bad_output", detail)
