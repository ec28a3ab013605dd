"""Where bytes are kept, by key."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol


class Handoff(Protocol):
    """Carries results from one step to the next: Redis in the service, a folder in the command."""

    def read(self, key: str) -> bytes: ...

    def write(self, key: str, data: bytes) -> None: ...

    def delete_under(self, prefix: str) -> None: ...


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class FolderStore:
    """Blobs in a folder that only its owner can enter. Keys are made by Keyclip, never by users."""

    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root = root

    def path(self, key: str) -> Path:
        return self.root / key

    def read(self, key: str) -> bytes:
        return self.path(key).read_bytes()

    def write(self, key: str, data: bytes) -> None:
        with whole_file(self.path(key)) as file:
            file.write(data)

    def delete_under(self, prefix: str) -> None:
        shutil.rmtree(self.path(prefix), ignore_errors=True)

    def evict_down_to(self, size_bytes: int) -> None:
        """Delete the top-level blobs that were written or touched longest ago."""
        with suppress(FileNotFoundError):  # Another process is at it too.
            blobs = sorted(((path.stat(), path) for path in self.root.glob("[!.]*")), key=lambda pair: pair[0].st_mtime)
            excess_bytes = sum(stat.st_size for stat, _ in blobs) - size_bytes
            for stat, path in blobs:
                if excess_bytes > 0:
                    path.unlink()
                    excess_bytes -= stat.st_size
