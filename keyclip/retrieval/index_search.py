"""Searches the lasting index: fetches the entries that could make a hit, and ranks them as `--query` would."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from threadpoolctl import ThreadpoolController

from keyclip.arrays import Floats
from keyclip.retrieval.entries import Entry
from keyclip.retrieval.picture_relevance import picture_similarities
from keyclip.retrieval.query import Query
from keyclip.retrieval.ranking import Moment, rank_hits, score_entries
from keyclip.schemas.search import Hit, Search
from keyclip.storage.search_index import DocumentSize, EntryTable, IndexVersion, table_of
from keyclip.storage.search_index_reader import Found, Stretch, TableReader


@dataclass(frozen=True)
class CandidateTuning:
    """How many entries are fetched for ranking.

    Attributes:
        whole_up_to_pictures: With no more than this to look in, all are fetched, and the search is exact.
        whole_up_to_texts: Likewise.
        pictures_per_hit: Otherwise, this many of the nearest are fetched for each hit that is wanted.
        videos_per_hit: Of those, only the pictures of this many of the best videos are ranked.
        texts_per_hit: As for pictures, and as many by their words.
        counted_hits: The fewest and the most hits that those two are multiplied by.
        enough_videos: If the nearest all match and come from fewer videos, the other videos are searched too.
        most_searches: How often that is done in all.
        surroundings_s: Fetched on each side of a hit, so that its moment is whole.
        surroundings_in_lengths: For a long hit, this many times its length is.
        clear_edge_s: A hit that ends nearer than this to the edge of what was fetched may go on beyond it.
        most_widenings: How often hits' surroundings are fetched. Five reach 40 hours.
    """

    whole_up_to_pictures: int = 10_000
    whole_up_to_texts: int = 2000
    pictures_per_hit: int = 55
    videos_per_hit: int = 4
    texts_per_hit: int = 5
    counted_hits: tuple[int, int] = (20, 200)
    enough_videos: int = 10
    most_searches: int = 4
    surroundings_s: float = 30
    surroundings_in_lengths: float = 3
    clear_edge_s: float = 6
    most_widenings: int = 5


TUNING = CandidateTuning()
_thread_pools = cache(ThreadpoolController)


def find_moments[Video: Hashable](
    search: Search,
    query: Query,
    videos: Mapping[int, Video],
    index: IndexVersion | None,
    unindexed: Mapping[int, Sequence[Entry]] | None = None,
) -> list[Moment[Video]]:
    """`videos` has the documents to look in, each with its video. `unindexed` has entries that the index lacks."""
    unindexed = unindexed or {}
    sizes = (index.documents if index else {}) | {key: DocumentSize.of(entries) for key, entries in unindexed.items()}
    query = replace(query, searched_s=sum(size.duration_s for key, size in sizes.items() if key in videos))
    candidates = _Candidates(search, query, videos)
    # After each small product, BLAS's idle threads would spin on the cores that the index needs.
    with _thread_pools().limit(limits=1, user_api="blas"):
        candidates.add((document, entry) for document, entries in unindexed.items() for entry in entries)
        if index:
            candidates.fetch(index, "pictures", query.image_vector)
            if query.sentence_vector is not None:
                candidates.fetch(index, "texts", query.sentence_vector)
        return candidates.whole_moments()


def hit_of[Video: Hashable](moment: Moment[Video], name: str) -> Hit:
    start_s, end_s = round(moment.start_s, 3), round(moment.end_s, 3)
    return Hit(video=name, start_s=start_s, end_s=end_s, score=moment.score, kind=moment.kind, text=moment.text)


class _Candidates[Video: Hashable]:
    def __init__(self, search: Search, query: Query, videos: Mapping[int, Video]) -> None:
        self._search, self._query, self._videos = search, query, videos
        self._entries: dict[Video, dict[object, Entry]] = defaultdict(dict)
        self._best_margins: dict[Video, float] = {}
        """Of the videos that have gained no entry since they were scored."""
        self._read_in_part: dict[EntryTable, tuple[TableReader, Collection[int]]] = {}
        self._documents_found: dict[tuple[Video, EntryTable], set[int]] = defaultdict(set)
        self._surroundings: dict[tuple[int, EntryTable], list[Stretch]] = defaultdict(list)

    def add(self, found: Iterable[tuple[int, Entry]]) -> None:
        for document, entry in found:
            video = self._videos[document]
            self._entries[video][entry.kind, entry.start_s, entry.end_s, entry.text] = entry
            self._best_margins.pop(video, None)
            self._documents_found[video, table_of(entry.kind)].add(document)

    def fetch(self, index: IndexVersion, table: EntryTable, vector: Floats) -> None:
        documents = self._videos.keys() & index.documents.keys()
        if not (rows := index.rows_in(table, documents)):
            return
        reader, is_of_pictures = TableReader(index, table), table == "pictures"
        if rows <= (TUNING.whole_up_to_pictures if is_of_pictures else TUNING.whole_up_to_texts):
            self.add(reader.everything(documents))
            return
        self._read_in_part[table] = reader, documents
        fewest, most = TUNING.counted_hits
        hits = min(max(self._search.most_hits, fewest), most)
        if is_of_pictures:
            nearest = self._nearest_of_several_videos(reader, vector, documents, hits * TUNING.pictures_per_hit)
            self.add(self._of_best_videos(nearest, max(hits, self._search.most_hits) * TUNING.videos_per_hit))
            return
        count = hits * TUNING.texts_per_hit
        self.add(self._nearest_of_several_videos(reader, vector, documents, count))
        self.add(reader.with_words(self._query.text, documents, count))
        self.add(reader.newest(documents, TUNING.whole_up_to_texts))

    def whole_moments(self) -> list[Moment[Video]]:
        limit = self._search.most_hits
        # Twice as many, because hits move up as those before them are joined.
        moments = self._rank(2 * limit)
        for _ in range(TUNING.most_widenings):
            if not any(any(self._missing_surroundings(moments[:limit], table)) for table in self._read_in_part):
                break
            for table, (reader, _documents) in self._read_in_part.items():
                if stretches := list(self._missing_surroundings(moments, table)):
                    self.add(reader.during(stretches))
                for stretch in stretches:
                    self._surroundings[stretch.document, table].append(stretch)
            moments = self._rank(2 * limit)
        return moments[:limit]

    def _rank(self, limit: int) -> list[Moment[Video]]:
        """The first hits can only be of as many videos, those with the best entries."""
        matches_only, videos = not self._search.all, list(self._entries)
        if len(videos) > limit:
            for video in self._entries.keys() - self._best_margins.keys():
                scored = score_entries(self._query, list(self._entries[video].values()), matches_only=matches_only)
                self._best_margins[video] = max((entry.margin for entry in scored), default=-math.inf)
            videos = sorted(videos, key=lambda video: -self._best_margins[video])[:limit]
        candidates = ((video, entry) for video in videos for entry in self._entries[video].values())
        return rank_hits(self._query, candidates, limit=limit, matches_only=matches_only)

    def _nearest_of_several_videos(self, reader: TableReader, vector: Floats, documents: set[int], count: int) -> Found:
        """Hours of one scene would otherwise take every place."""
        limit = self._search.most_hits
        enough = min(limit, max(TUNING.enough_videos, limit // 2))
        found: Found = []
        seen: set[int] = set()
        for _ in range(TUNING.most_searches):
            nearest = reader.nearest(vector, documents - seen, count)
            found += nearest
            seen.update(document for document, _ in nearest)
            if len(nearest) < count or len(seen) >= enough or seen == documents:
                break
            if not score_entries(self._query, [nearest[-1][1]], matches_only=not self._search.all):
                break
        return found

    def _of_best_videos(self, pictures: Found, count: int) -> Found:
        """Ranking takes its time by the video, and most have one weak picture here."""
        if not pictures:
            return []
        best_first = (-picture_similarities(self._query, [entry for _, entry in pictures])).argsort()
        kept = set(list(dict.fromkeys(pictures[place][0] for place in best_first))[:count])
        return [found for found in pictures if found[0] in kept]

    def _missing_surroundings(self, moments: Iterable[Moment[Video]], table: EntryTable) -> Iterator[Stretch]:
        for moment in (moment for moment in moments if table_of(moment.kind) == table):
            first_s, last_s = moment.start_s - TUNING.clear_edge_s, moment.end_s + TUNING.clear_edge_s
            reach_s = max(TUNING.surroundings_s, TUNING.surroundings_in_lengths * (moment.end_s - moment.start_s))
            for document in self._documents_found[moment.video, table]:
                fetched = self._surroundings[document, table]
                is_whole = any(stretch.start_s <= first_s and last_s <= stretch.end_s for stretch in fetched)
                if not is_whole and document in self._read_in_part[table][1]:
                    yield Stretch(document, moment.start_s - reach_s, moment.end_s + reach_s)
