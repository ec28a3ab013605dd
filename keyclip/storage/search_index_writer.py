"""Changes the search index. Whoever uses a writer holds a lock, so that there is one at a time. Readers need none."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from keyclip.retrieval.entries import Entry
from keyclip.storage.search_index import (
    DOCUMENTS_TABLE,
    ENTRY_TABLES,
    WORD_INDEX,
    DocumentSize,
    EntryTable,
    IndexFaultError,
    SearchIndex,
    index_faults,
    is_among,
    table_of,
)

from lancedb.index import FTS, BTree, IvfRq  # isort: skip

log = logging.getLogger(__name__)

_VECTOR_INDEX = "vectors"


@dataclass(frozen=True)
class IndexTuning:
    """How the tables are laid out, and when they are tidied.

    Attributes:
        compress_from_rows: Fewer vectors than this are all compared in full.
        bits_per_dimension: Of a compressed vector. One loses too many of a text's best pictures.
        partitions: A vector is compressed as its difference from the centre of its partition.
        file_rows: Removing a document rewrites the files that hold it, so they are kept to about 75 MB.
        most_new_pictures: Rows that no index has taken in are compared in full at each search.
        most_new_texts: Likewise.
        most_versions: Each change leaves a version and a small file.
    """

    compress_from_rows: int = 20_000
    bits_per_dimension: int = 2
    partitions: int = 64
    file_rows: int = 50_000
    most_new_pictures: int = 20_000
    most_new_texts: int = 1000
    most_versions: int = 30


TUNING = IndexTuning()


class IndexWriter:
    def __init__(self, index: SearchIndex, confirm: Callable[[], object] = lambda: None) -> None:
        """`confirm` is called before each change, and raises if the lock has been lost."""
        self._index, self._confirm = index, confirm
        try:
            self.version = index.open()
        except IndexFaultError:
            self._delete_if_damaged()

    def add(self, documents: Mapping[int, Sequence[Entry]]) -> None:
        """One that is there already stays as it is. Each is found whole or not at all, even if this is killed."""
        self.remove(self.version.unfinished)
        if self._has_surplus_rows():
            self._delete_as_damaged()
            self.version = self._index.open()
        if not (new := {key: entries for key, entries in documents.items() if key not in self.version.documents}):
            return
        rows = {
            name: {key: [entry for entry in entries if table_of(entry.kind) == name] for key, entries in new.items()}
            for name in ENTRY_TABLES
        }
        listing = pa.Table.from_pylist(
            [{"document": key, **DocumentSize.of(entries)._asdict()} for key, entries in new.items()]
        )
        with index_faults():
            self._append(DOCUMENTS_TABLE, listing.append_column("is_whole", [[False] * len(new)]))
            for name in ENTRY_TABLES:
                if any(rows[name].values()):
                    self._append(name, _as_table(rows[name]))
            self._append(DOCUMENTS_TABLE, listing.append_column("is_whole", [[True] * len(new)]))
        self.version = self._index.open()

    def remove(self, documents: Collection[int]) -> None:
        """Their bytes leave the store too: from the tables, their indexes and all earlier versions."""
        if not documents:
            return
        self._confirm()
        if self.version.documents.keys() <= set(documents):
            self._index.delete()
        else:
            with index_faults():
                listing = self.version.tables[DOCUMENTS_TABLE]
                # They stay listed as unfinished to the end, so that the next writer goes on if this one is killed.
                listing.delete(f"is_whole AND {is_among(documents)}")
                is_resumed = bool(self.version.unfinished)
                for name, table in self._entry_tables().items():
                    if is_resumed or table.count_rows(is_among(documents)):
                        self._confirm()
                        table.delete(is_among(documents))
                        if name == "texts":  # An updated word index may keep a removed word in its dictionary.
                            _index_words(table)
                        self._compact(table)
                self._confirm()
                listing.delete(is_among(documents))
                self._compact(listing)
        self.version = self._index.open()

    def tidy(self) -> None:
        """Take new rows into the indexes and merge small files, where enough of either have gathered."""
        with index_faults():
            for name, table in self._entry_tables().items():
                self._confirm()
                rows, indexes = table.count_rows(), {index.name: index for index in table.list_indices()}
                new_rows = max((index.num_unindexed_rows for index in indexes.values()), default=0)
                is_due = new_rows > (TUNING.most_new_pictures if name == "pictures" else TUNING.most_new_texts)
                if rows >= TUNING.compress_from_rows and _vector_index_name(rows) not in indexes:
                    _index_vectors(table, indexes)
                    is_due = True
                if name == "texts" and WORD_INDEX not in indexes:
                    _index_words(table)
                if is_due or _has_many_versions(table):
                    self._compact(table)
            if DOCUMENTS_TABLE in self.version.tables and _has_many_versions(self.version.tables[DOCUMENTS_TABLE]):
                self._compact(self.version.tables[DOCUMENTS_TABLE])

    def repair(self) -> None:
        """For after a fault. The indexes are made again if all rows can be read, and otherwise everything goes."""
        self._delete_if_damaged()
        with index_faults():
            for table in self._entry_tables().values():
                for index in table.list_indices():
                    self._confirm()
                    table.drop_index(index.name)
        self.tidy()

    def _delete_if_damaged(self) -> None:
        self._check_store()
        try:
            with index_faults():
                for table in self._index.open().tables.values():
                    deque(table.search().to_batches(), maxlen=0)
        except IndexFaultError:
            self._check_store()
            self._delete_as_damaged()
        self.version = self._index.open()

    def _has_surplus_rows(self) -> bool:
        """They come of a write that arrived after its writer had lost the lock."""
        with index_faults():
            stored = {name: table.count_rows() for name, table in self._entry_tables().items()}
        return any(rows > self.version.rows_in(name, self.version.documents) for name, rows in stored.items())

    def _delete_as_damaged(self) -> None:
        self._confirm()
        log.warning("The search index is damaged, and will be made again.")
        self._index.delete()

    def _compact(self, table: Any) -> None:
        self._confirm()
        _compact(table)

    def _check_store(self) -> None:
        """Raises if the store is away, full or forbidden, none of which is damage."""
        self._index.store.write(f"{self._index.prefix}/check/file", b"")
        self._index.store.delete_under(f"{self._index.prefix}/check")

    def _entry_tables(self) -> dict[EntryTable, Any]:
        return {name: self.version.tables[name] for name in ENTRY_TABLES if name in self.version.tables}

    def _append(self, name: str, rows: pa.Table) -> None:
        self._confirm()
        if name in self.version.tables:
            self.version.tables[name].add(rows)
            return
        self.version.tables[name] = self.version.database.create_table(name, rows)
        if name == "texts":
            _index_words(self.version.tables[name])


def _as_table(documents: Mapping[int, Sequence[Entry]]) -> pa.Table:
    entries = [entry for own in documents.values() for entry in own]
    vectors = np.array([entry.vector for entry in entries], np.float16)
    return pa.table(
        {
            "document": np.repeat(np.array(list(documents), np.int64), list(map(len, documents.values()))),
            "kind": [entry.kind for entry in entries],
            "start_s": np.array([entry.start_s for entry in entries], float),
            "end_s": np.array([entry.end_s for entry in entries], float),
            "text": [entry.text for entry in entries],
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
            "language": [entry.language for entry in entries],
        }
    )


def _vector_index_name(rows: int) -> str:
    """Changes when a table has grown fourfold, and its partitions should be learnt again."""
    return f"{_VECTOR_INDEX}_{rows.bit_length() // 2}"


def _index_vectors(table: Any, earlier: Collection[str]) -> None:
    for name in earlier:
        if name.startswith(_VECTOR_INDEX):
            table.drop_index(name)
    config = IvfRq("dot", TUNING.partitions, TUNING.bits_per_dimension, max_iterations=10, sample_rate=64)
    table.create_index("document", config=BTree())
    table.create_index("vector", config=config, name=_vector_index_name(table.count_rows()))


def _index_words(table: Any) -> None:
    """Words are kept whole, as fuzzy matching compares spellings. ICU also finds them in Chinese and Japanese."""
    table.create_index("text", config=FTS(base_tokenizer="icu", stem=False), name=WORD_INDEX)


def _has_many_versions(table: Any) -> bool:
    return len(table.list_versions()) > TUNING.most_versions


def _compact(table: Any) -> None:
    options = {"target_rows_per_fragment": TUNING.file_rows, "materialize_deletions_threshold": 0, "num_threads": 1}
    # Readers that lose their version this way open the next, and no other writer is at work.
    warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0\)")
    table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options)
