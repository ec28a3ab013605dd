"""The search index: LanceDB tables in a folder or on S3. All of it is derived, and can be made again.

A document is a set of entries that are added and removed together, such as those of one video. Its id is a number
that Keyclip derives, so no filter ever holds a user's text.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

from keyclip.errors import DISK_FULL, KeyclipError
from keyclip.retrieval.entries import Entry
from keyclip.schemas.match import Kind
from keyclip.storage.blobs import BlobStore

os.environ.setdefault("LANCEDB_LOG", "off")  # It writes plain lines to stderr, of faults that it raises too.

import lancedb

log = logging.getLogger(__name__)

EntryTable = Literal["pictures", "texts"]
ENTRY_TABLES: tuple[EntryTable, ...] = ("pictures", "texts")
DOCUMENTS_TABLE = "documents"
WORD_INDEX = "words"

# Holds the compressed vectors of 1,000 hours. A larger library reads some of them from its store at each search.
_INDEX_CACHE_BYTES = 640 * 10**6
_METADATA_CACHE_BYTES = 32 * 10**6
_session = lancedb.Session(_INDEX_CACHE_BYTES, _METADATA_CACHE_BYTES)
_S3_OPTIONS = {"timeout": "120s", "client_max_retries": "3", "client_retry_timeout": "10"}


class IndexFaultError(KeyclipError):
    """The index is damaged, its store is away, or a writer has just removed the files that were being read."""

    def __init__(self) -> None:
        super().__init__("unavailable", "The search index cannot be used just now. Try again in a minute.")


class DocumentSize(NamedTuple):
    """Its rows in each table, and the length of its video."""

    pictures: int
    texts: int
    duration_s: float

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        ends_s = [entry.end_s for entry in entries if table_of(entry.kind) == "pictures"]
        return cls(len(ends_s), len(entries) - len(ends_s), float(max(ends_s, default=0)))

    def rows_in(self, table: EntryTable) -> int:
        return self.pictures if table == "pictures" else self.texts


# Every search lists every document. New objects for each would set off Python's slowest collection of garbage.
_size = lru_cache(100_000)(DocumentSize)


class SearchIndex(NamedTuple):
    """Where one lies."""

    store: BlobStore
    store_url: str
    """The store's folder or s3:// URL."""
    prefix: str

    def open(self) -> IndexVersion:
        with index_faults():
            is_on_s3 = self.store_url.startswith("s3://")
            url, options = f"{self.store_url}/{self.prefix}", _S3_OPTIONS if is_on_s3 else None
            return IndexVersion(lancedb.connect(url, session=_session, storage_options=options))

    def delete(self) -> None:
        self.store.delete_under(self.prefix)


class IndexVersion:
    """The tables as they were when they were opened. Later changes by others do not show."""

    def __init__(self, database: Any) -> None:
        self.database = database
        # A document is listed before its entries are written, and again after. So this table is opened first.
        opened = {name: self._open(name) for name in (DOCUMENTS_TABLE, *ENTRY_TABLES)}
        self.tables = {name: table for name, table in opened.items() if table is not None}
        listed = list(self._listed_documents())
        self.documents: dict[int, DocumentSize] = {
            document: _size(*size) for document, is_whole, *size in listed if is_whole
        }
        self.unfinished: set[int] = {row[0] for row in listed} - self.documents.keys()
        """Those that a writer is at, or that one left half written."""
        for name in ENTRY_TABLES:
            stored_rows = self.tables[name].count_rows() if name in self.tables else 0
            if stored_rows < self.rows_in(name, self.documents) or (stored_rows and DOCUMENTS_TABLE not in self.tables):
                raise ValueError(f"The table of {name} does not agree with that of documents.")

    def rows_in(self, table: EntryTable, documents: Iterable[int]) -> int:
        return sum(self.documents[document].rows_in(table) for document in documents)

    def _open(self, name: str) -> Any:
        try:
            return self.database.open_table(name)
        except ValueError as error:
            if "was not found" in str(error):
                return None
            raise

    def _listed_documents(self) -> Iterator[tuple[Any, ...]]:
        if DOCUMENTS_TABLE in self.tables:
            columns = self.tables[DOCUMENTS_TABLE].to_arrow().select(["document", "is_whole", *DocumentSize._fields])
            yield from zip(*(column.to_numpy().tolist() for column in columns.columns), strict=True)


def table_of(kind: Kind) -> EntryTable:
    """Each has the vectors of one model."""
    return "pictures" if kind == "seen" else "texts"


def is_among(documents: Iterable[int]) -> str:
    """A filter. There must be at least one."""
    return f"document IN ({', '.join(f'{document:d}' for document in documents)})"


@contextmanager
def index_faults() -> Iterator[None]:
    """LanceDB raises plain errors of several classes, whatever the cause."""
    try:
        yield
    except KeyclipError:
        raise
    except Exception as error:
        if "No space left on device" in str(error) or "Disk quota exceeded" in str(error):
            raise DISK_FULL.error() from error
        log.info("The search index failed: %s", error)
        raise IndexFaultError from error
