"""Writes results for the user, and never over a file that Keyclip did not write, or that the user has edited."""

import fcntl
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.storage.blobs import file_sha256, whole_file

MANIFEST_PREFIX = ".keyclip-"
_MADE_FROM = ""
"""The manifest's entry for a digest of the work, followed by the videos' hashes. No file has this name."""
_BY_QUERY = "/query"
"""The manifest has this entry if a query made the result. No file has this name either."""
_STAGING_PREFIX = ".partial-"
_STAGING_NAME = re.compile(rf"{re.escape(_STAGING_PREFIX)}\w{{8}}")
_STAGED_NAME = re.compile(r"\d+|\.\w+\.partial")

Read = Callable[[str], Iterable[bytes]]


class OutputFolder:
    """A manifest in the folder holds the checksums of the files that Keyclip wrote there."""

    def __init__(self, path: Path, kind: str = "files") -> None:
        """Each `kind` of output has its own manifest, and so replaces only its own files."""
        self.path, self._manifest_path = path, path / f"{MANIFEST_PREFIX}{kind}.json"
        self._is_locked = False

    @property
    def written(self) -> list[str]:
        return [name for name in self._manifest() if name not in (_MADE_FROM, _BY_QUERY)]

    @property
    def video_hashes(self) -> list[str]:
        """Of the videos that the result was made from, if the manifest names them."""
        return self._manifest().get(_MADE_FROM, [])[1:]

    @property
    def is_by_query(self) -> bool:
        return _BY_QUERY in self._manifest()

    def holds(self, made_from: str) -> bool:
        """Whether the whole result of this work is here, edited since or not."""
        with self.locked():
            is_same = self._manifest().get(_MADE_FROM, [])[:1] == [made_from]
            return is_same and all((self.path / name).is_file() for name in self.written)

    @contextmanager
    def locked(self, *, create: bool = False) -> Iterator[None]:
        """Wait for any other command that is writing here, and clear up after any that was killed."""
        if create:
            self.path.mkdir(parents=True, exist_ok=True)
        if self._is_locked or not self.path.is_dir():
            yield
            return
        # The folder itself is locked, so that no lock file is left among the user's.
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            self._is_locked = True
            for staging in filter(_is_staging, self.path.glob(f"{_STAGING_PREFIX}*")):
                shutil.rmtree(staging, ignore_errors=True)
            yield
        finally:
            self._is_locked = False
            os.close(descriptor)

    def check(self, names: Iterable[str]) -> None:
        """Refuse now what would be refused after the work."""
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if os.path.lexists(folder))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise KeyclipError("bad_output", f"{nearest} is not a folder that can be written to. Choose another.")
        with self.locked():
            manifest = self._manifest()
            for name in names:
                if os.path.lexists(self.path / name) and not self._is_ours(name, manifest):
                    raise _not_ours(self.path / name)

    def write(
        self,
        names: Sequence[str],
        read: Read,
        made_from: str = "",
        video_hashes: Sequence[str] = (),
        keep_earlier_in: Path | None = None,
        *,
        is_by_query: bool = False,
    ) -> None:
        """Replace an earlier result, or move it aside, for these files. If one cannot be read, nothing changes."""
        if any(not (self.path / name).resolve().is_relative_to(self.path.resolve()) for name in names):
            raise KeyclipError("bad_output", f"A file of the result would land outside {self.path}.")
        with self.locked(create=True), tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=self.path) as staging:
            staged = {name: Path(staging, str(number)) for number, name in enumerate(names)}
            for name, path in staged.items():
                with whole_file(path) as file:
                    file.writelines(read(name))
            current = {name: [file_sha256(path)] for name, path in staged.items()}
            self.check(names)
            if keep_earlier_in:
                self._move_result(OutputFolder(keep_earlier_in), Path(staging))
            earlier = {name: hashes for name, hashes in self._manifest().items() if name not in (_MADE_FROM, _BY_QUERY)}
            mark: dict[str, list[str]] = {_BY_QUERY: []} if is_by_query else {}
            # Both versions count as ours until all are in place, so that an interruption leaves no strangers.
            both = {name: earlier.get(name, []) + current.get(name, []) for name in earlier | current}
            self._write_manifest(both | mark, Path(staging))
            for name, path in staged.items():
                _move(path, self.path / name)
            for name in earlier.keys() - current.keys():
                if self._is_ours(name, earlier):
                    (self.path / name).unlink()
            self._write_manifest(current | mark | {_MADE_FROM: [made_from, *video_hashes]}, Path(staging))

    def unused_place(self) -> Path:
        """For an earlier result that must stay."""
        return next(place for number in count(1) if not os.path.lexists(place := self.path / f"earlier-{number}"))

    def _move_result(self, target: OutputFolder, staging: Path) -> None:
        target._write_manifest(self._manifest(), staging)
        for name in self.written:
            if self._is_inside(name):
                _move(self.path / name, target.path / name)

    def _is_inside(self, name: str) -> bool:
        path, folder = (self.path / name).resolve(), self.path.resolve()
        return path == folder / name and path.is_relative_to(folder) and path.is_file()

    def _is_ours(self, name: str, manifest: dict[str, list[str]]) -> bool:
        return self._is_inside(name) and file_sha256(self.path / name) in manifest.get(name, [])

    def _manifest(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads(self._manifest_path.read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            return {}

    def _write_manifest(self, manifest: dict[str, list[str]], staging: Path) -> None:
        with whole_file(self._manifest_path, staging) as file:
            file.write(json.dumps(manifest).encode())


def check_new_file(path: Path) -> None:
    """For commands that write one file, which has no manifest to say who wrote it."""
    if os.path.lexists(path):
        raise KeyclipError("bad_output", f"{path} exists already. Delete it, or choose another name.")
    OutputFolder(path.parent).check([])


def _is_staging(path: Path) -> bool:
    is_named_so = _STAGING_NAME.fullmatch(path.name) is not None
    return is_named_so and path.is_dir() and all(_STAGED_NAME.fullmatch(entry.name) for entry in path.iterdir())


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    path.replace(target)


def _not_ours(path: Path) -> KeyclipError:
    detail = f"{path} was not written by Keyclip, or has been edited since. Move it away, or choose another folder."
    return KeyclipError("bad_output", detail)
