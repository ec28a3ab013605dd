"""Where bytes are kept, by key. Keys are made by Keyclip, never by users."""

import hashlib
import os
import shutil
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol

# A file that has received nothing for this long has lost its writer.
_ABANDONED_AFTER_S = 3600


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


class BlobStore(ABC):
    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """A seekable file, which fetches only what is read. Raises FileNotFoundError."""

    @abstractmethod
    def create(self, key: str) -> AbstractContextManager[Writable]:
        """The blob appears whole when the block ends without an error, or not at all."""

    @abstractmethod
    def delete_under(self, prefix: str) -> None: ...

    @abstractmethod
    def delete_abandoned(self) -> None:
        """Remove what killed processes left half written."""

    @contextmanager
    def create_fenced(self, key: str, confirm: Callable[[], object]) -> Iterator[Writable]:
        """`confirm` is called just before the blob would appear, and raises to keep it from that."""
        with self.create(key) as file:
            yield file
            confirm()

    def has(self, key: str) -> bool:
        with suppress(FileNotFoundError), self.open(key):
            return True
        return False

    def read(self, key: str) -> bytes:
        with self.open(key) as file:
            return file.read()

    def write(self, key: str, data: bytes) -> None:
        with self.create(key) as file:
            file.write(data)


@contextmanager
def whole_file(path: Path, staging: Path | None = None) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all, even after a power cut. It grows in `staging`, or beside it."""
    partial = (staging or path.parent) / f".{uuid.uuid4().hex}.partial"
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.replace(path)
        folder = os.open(path.parent, os.O_RDONLY)
        with suppress(OSError):  # Some network file systems cannot sync a folder.
            os.fsync(folder)
        os.close(folder)
    finally:
        partial.unlink(missing_ok=True)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class FolderStore(BlobStore):
    """Blobs in a folder that only its owner can enter."""

    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root = root
        self._staging = root / ".partial"

    def open(self, key: str) -> BinaryIO:
        return (self.root / key).open("rb")

    def create(self, key: str) -> AbstractContextManager[Writable]:
        return whole_file(self.root / key, self._staging)

    def delete_under(self, prefix: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.root / prefix)

    def delete_abandoned(self) -> None:
        for partial in self._staging.glob(".*.partial"):
            with suppress(FileNotFoundError):
                if partial.stat().st_mtime < time.time() - _ABANDONED_AFTER_S:
                    partial.unlink()
