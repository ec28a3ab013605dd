"""Fetches entries from the search index: all of them, the nearest to a vector, those with some words, or by time."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from keyclip.arrays import Floats
from keyclip.retrieval.entries import Entry
from keyclip.storage.search_index import WORD_INDEX, EntryTable, IndexVersion, index_faults, is_among

from lancedb.query import BooleanQuery, MatchQuery, Occur  # isort: skip

_COLUMNS = ["document", *Entry._fields]


@dataclass(frozen=True)
class LookupTuning:
    """How the index is asked.

    Attributes:
        text_refinement: Few texts are asked for, so the index compares this many times as many in full.
        one_edit_from_letters: A word this long also finds those that differ in one letter, as a plural may.
        two_edits_from_letters: One this long finds those that differ in two, as a misheard name may.
        most_words: Of a longer query, only the longest words are looked up.
    """

    text_refinement: int = 4
    one_edit_from_letters: int = 4
    two_edits_from_letters: int = 7
    most_words: int = 12


TUNING = LookupTuning()

Found = list[tuple[int, Entry]]
"""Each with its document."""


class Stretch(NamedTuple):
    document: int
    start_s: float
    end_s: float


class TableReader:
    """Reads one table. Each call takes the documents to look in, of which one at least must have rows there."""

    def __init__(self, index: IndexVersion, table: EntryTable) -> None:
        self._table = index.tables[table]
        self._listed = index.documents.keys() | index.unfinished
        self._is_of_texts = table == "texts"

    def everything(self, documents: Collection[int]) -> Found:
        with index_faults():
            return _entries(self._within(self._table.search(), documents).select(_COLUMNS).to_arrow(), documents)

    def nearest(self, vector: Floats, documents: Collection[int], count: int) -> Found:
        """The nearest first. Compressed vectors give only rough cosines, so ask for many times more than are wanted.

        Every partition is searched, as those nearest to a text say little of its pictures.
        """
        with index_faults():
            query = self._table.search(vector).distance_type("dot").search_effort(1).limit(count)
            query = query.refine_factor(TUNING.text_refinement) if self._is_of_texts else query
            found = _entries(self._within(query, documents).select([*_COLUMNS, "_distance"]).to_arrow(), documents)
        cosines = np.array([entry.vector for _, entry in found], np.float32).reshape(-1, len(vector)) @ vector
        return [found[place] for place in np.argsort(-cosines, kind="stable")]

    def with_words(self, text: str, documents: Collection[int], count: int) -> Found:
        """The best by BM25, with words that are spelt a little otherwise. The text is never read as query syntax."""
        words = sorted(set(re.findall(r"\w+", text.lower())), key=lambda word: (-len(word), word))[: TUNING.most_words]
        if not words:
            return []
        # Exact matches count twice, and are found however many words lie near to them.
        terms = [
            _match(" ".join(words), 0),
            *(_match(word, edits) for word in words if (edits := _allowed_edits(word))),
        ]
        with index_faults():
            query = self._table.search(BooleanQuery([(Occur.SHOULD, term) for term in terms])).limit(count)
            return _entries(self._within(query, documents).select([*_COLUMNS, "_score"]).to_arrow(), documents)

    def newest(self, documents: Collection[int], most: int) -> Found:
        """The rows that the word index has yet to take in, among which `with_words` finds exact words only."""
        with index_faults():
            end = self._table.count_rows()
            words = self._table.index_stats(WORD_INDEX)
            if not (count := min(words.num_unindexed_rows if words else end, most)):
                return []
            return _entries(self._table.search().offset(end - count).select(_COLUMNS).to_arrow(), documents)

    def during(self, stretches: Iterable[Stretch]) -> Found:
        """The entries that overlap any of these."""
        wanted: dict[int, list[Stretch]] = {}
        for stretch in stretches:
            wanted.setdefault(stretch.document, []).append(stretch)
        with index_faults():
            query = self._table.search().where(is_among(wanted)).select(["document", "start_s", "end_s"])
            times = query.with_row_id(True).to_arrow()
            document, start_s, end_s, row_ids = (
                times[name].to_numpy() for name in ("document", "start_s", "end_s", "_rowid")
            )
            is_wanted = np.zeros(len(times), bool)
            for own_document, own in wanted.items():
                rows = np.flatnonzero(document == own_document)
                for stretch in own:
                    is_wanted[rows] |= (start_s[rows] <= stretch.end_s) & (end_s[rows] >= stretch.start_s)
            if not is_wanted.any():
                return []
            return _entries(self._table.take_row_ids(row_ids[is_wanted].tolist()).select(_COLUMNS).to_arrow(), wanted)

    def _within(self, query: Any, documents: Collection[int]) -> Any:
        """By whichever list is shorter. As a rule nothing is left out, and there is no filter."""
        if not (others := self._listed.difference(documents)):
            return query
        return query.where(is_among(documents) if len(documents) <= len(others) else f"NOT {is_among(others)}")


def _match(words: str, edits: int) -> MatchQuery:
    return MatchQuery(words, "text", fuzziness=edits)  # type: ignore[call-arg]  # Its other fields have defaults.


def _allowed_edits(word: str) -> int:
    return (len(word) >= TUNING.one_edit_from_letters) + (len(word) >= TUNING.two_edits_from_letters)


def _entries(rows: Any, documents: Collection[int]) -> Found:
    """A document that was begun after the index was opened is in no filter, and is left out here."""
    if not len(rows):
        return []
    columns = {name: rows[name].to_pylist() for name in _COLUMNS if name != "vector"}
    columns["vector"] = rows["vector"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
    in_order = zip(*(columns[name] for name in _COLUMNS), strict=True)
    return [(document, Entry(*fields)) for document, *fields in in_order if document in documents]
