"""Where each indexed file lies. The index itself goes by content, and knows no paths."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

from keyclip.errors import DISK_FULL, Failure, KeyclipError

_FILE = "files-1.sqlite3"
"""Its number is that of its format."""
_TABLE = "files (path BLOB PRIMARY KEY, signature TEXT, content TEXT, document INTEGER, failure TEXT)"
_LONGEST_WAIT_S = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class LibraryFile(NamedTuple):
    path: Path
    signature: str
    """Changes whenever the file may have, and costs no reading of it."""
    content: str
    document: int
    failure: Failure | None = None
    """Why it cannot be indexed."""


@lru_cache(maxsize=100_000)  # Every search reads every row, and paths are slow to make.
def _as_file(path: bytes, signature: str, content: str, document: int, failure: str | None) -> LibraryFile:
    cause = Failure.model_validate_json(failure) if failure else None
    return LibraryFile(Path(os.fsdecode(path)), signature, content, document, cause)


class LibraryCatalog:
    """Any number of commands may use it at once."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE

    def files(self) -> list[LibraryFile]:
        """The one that was seen last comes last."""
        return list(starmap(_as_file, self._execute("SELECT * FROM files ORDER BY rowid")))

    def paths_of(self, content: str) -> list[Path]:
        return [
            Path(os.fsdecode(path))
            for (path,) in self._execute("SELECT path FROM files WHERE content = ?", [[content]])
        ]

    def put(self, file: LibraryFile) -> None:
        failure = file.failure and file.failure.model_dump_json()
        row = os.fsencode(file.path), file.signature, file.content, file.document, failure
        self._execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", [row])

    def forget(self, paths: Iterable[Path]) -> None:
        self._execute("DELETE FROM files WHERE path = ?", [[os.fsencode(path)] for path in paths])

    def _execute(self, statement: str, each_with: Iterable[Any] = ((),), *, may_start_again: bool = True) -> list[Any]:
        """In one transaction."""
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, timeout=_LONGEST_WAIT_S)) as database, database:
                database.executescript(
                    f"PRAGMA secure_delete = ON; CREATE TABLE IF NOT EXISTS {_TABLE};"
                    "CREATE INDEX IF NOT EXISTS by_content ON files (content)"
                )
                return [row for values in each_with for row in database.execute(statement, values)]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise DISK_FULL.error() from None
            if error.sqlite_errorcode not in _DAMAGE or not may_start_again:
                raise KeyclipError("file_error", f"{self._path}: {error}.") from None
        self._path.unlink(missing_ok=True)
        return self._execute(statement, each_with, may_start_again=False)
