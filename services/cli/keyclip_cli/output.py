"""Writes results for the user, and never over a file that Keyclip did not write, or that the user has edited."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.stores import file_sha256, whole_file

RECEIPT_PREFIX = ".keyclip-"
_MADE_FROM = ""
"""The receipt's entry for what the result was made from. No file has this name."""

Read = Callable[[str], Iterable[bytes]]


class OutputFolder:
    """A receipt in the folder holds the checksums of the files that Keyclip wrote there."""

    def __init__(self, path: Path, kind: str = "files") -> None:
        """Each `kind` of output has its own receipt, and so replaces only its own files."""
        self.path, self._receipt_path = path, path / f"{RECEIPT_PREFIX}{kind}.json"

    @property
    def written(self) -> list[str]:
        return [name for name in self._receipt() if name != _MADE_FROM]

    def holds(self, made_from: str) -> bool:
        """Whether the whole result of this work is here, edited since or not."""
        is_same = self._receipt().get(_MADE_FROM) == [made_from]
        return is_same and all((self.path / name).is_file() for name in self.written)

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

    def write(self, names: Sequence[str], read: Read, made_from: str = "") -> None:
        """Replace an earlier result, if there is one, by these files. If one cannot be read, nothing changes."""
        if any(not (self.path / name).resolve().is_relative_to(self.path.resolve()) for name in names):
            raise KeyclipError("bad_output", f"A file of the result would land outside {self.path}.")
        self.check(names)
        earlier, current = self._receipt(), {}
        earlier.pop(_MADE_FROM, None)
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path) as staging:
            for number, name in enumerate(names):
                with whole_file(Path(staging, str(number))) as file:
                    file.writelines(read(name))
                current[name] = [file_sha256(Path(staging, str(number)))]
            # Both versions count as ours until all are in place, so that an interruption leaves no strangers.
            self._write_receipt({name: earlier.get(name, []) + current.get(name, []) for name in earlier | current})
            for number, name in enumerate(names):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, str(number)).replace(self.path / name)
        for name in earlier.keys() - current.keys():
            if self._is_ours(name, earlier):
                (self.path / name).unlink()
        self._write_receipt(current | {_MADE_FROM: [made_from]})

    def _is_ours(self, name: str, receipt: dict[str, list[str]]) -> bool:
        path = self.path / name
        inside = path.resolve() == self.path.resolve() / name
        return inside and path.is_file() and file_sha256(path) in receipt.get(name, [])

    def _receipt(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads(self._receipt_path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _write_receipt(self, receipt: dict[str, list[str]]) -> None:
        with whole_file(self._receipt_path) as file:
            file.write(json.dumps(receipt).encode())


def check_new_file(path: Path) -> None:
    """For commands that write one file, which has no receipt to say who wrote it."""
    if os.path.lexists(path):
        raise KeyclipError("bad_output", f"{path} exists already. Delete it, or choose another name.")
    OutputFolder(path.parent).check([])


def _not_ours(path: Path) -> KeyclipError:
    detail = f"{path} was not written by Keyclip, or has been edited since. Move it away, or choose a folder with -o."
    return KeyclipError("bad_output", detail)
