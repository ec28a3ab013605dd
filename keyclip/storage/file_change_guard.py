"""Reads a file that someone may be changing, without ever handing out bytes of another version."""

import io
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from keyclip.errors import Failure

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

FILE_CHANGED = Failure(
    code="source_changed", detail="The file changed while it was being read. Try again once it is whole."
)


class FileVersion(NamedTuple):
    inode: int
    size_bytes: int
    modified_ns: int
    changed_ns: int
    """Unlike the time of modification, a copying program cannot set it back."""


def file_version(descriptor: int) -> FileVersion:
    stat = os.fstat(descriptor)
    return FileVersion(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def open_pinned(path: Path, is_expected: Callable[[Path], bool] | None = None) -> io.BufferedReader:
    """Opening or reading raises FILE_CHANGED in place of giving other content.

    `is_expected` judges the content at first and after each change, so that a touch or a chmod does no harm.
    Without it, the file must stay as it is when opened.
    """
    file = _PinnedFile(io.FileIO(path), path, is_expected)
    with ExitStack() as on_error:
        on_error.callback(file.close)
        if is_expected:
            file.pin_again()
        on_error.pop_all()
    return io.BufferedReader(file)


class _PinnedFile(io.RawIOBase):
    def __init__(self, file: io.FileIO, path: Path, is_expected: Callable[[Path], bool] | None) -> None:
        self._file, self._path, self._is_expected = file, path, is_expected
        self._version = file_version(self.fileno())

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        position = self._file.tell()
        count = self._file.readinto(buffer)
        # Checked after the read, as a write stamps the file before its bytes can be seen.
        while file_version(self.fileno()) != self._version:
            self.pin_again()
            self._file.seek(position)
            count = self._file.readinto(buffer)
        return count

    def pin_again(self) -> None:
        version = file_version(self.fileno())
        try:
            is_same = self._is_expected and self._is_expected(self._path) and self._path.stat().st_ino == version.inode
        except FileNotFoundError:
            is_same = False
        if not is_same:
            raise FILE_CHANGED.error()
        self._version = version

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        return self._file.seek(offset, whence)

    def fileno(self) -> int:
        return self._file.fileno()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()
