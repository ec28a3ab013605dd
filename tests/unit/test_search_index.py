"""The search index on real LanceDB tables, with made-up vectors. Its limits are lowered, so it takes short cuts."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from keyclip.arrays import unit_rows
from keyclip.errors import KeyclipError
from keyclip.options import ClipEdit
from keyclip.retrieval import index_search
from keyclip.retrieval.entries import Entry
from keyclip.retrieval.index_search import find_moments
from keyclip.retrieval.query import Query
from keyclip.retrieval.reel import reel_options
from keyclip.schemas.search import Search
from keyclip.storage import search_index_writer
from keyclip.storage.blobs import FolderStore
from keyclip.storage.search_index import IndexFaultError, SearchIndex
from keyclip.storage.search_index_reader import TableReader
from keyclip.storage.search_index_writer import IndexWriter

WIDTH = 64
WANTED = np.eye(WIDTH, dtype=np.float32)[0]
BY_PICTURE = Search(picture=b"unused", limit=10), Query(WANTED)


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setattr(
        index_search, "TUNING", replace(index_search.TUNING, whole_up_to_pictures=0, whole_up_to_texts=0)
    )
    monkeypatch.setattr(
        search_index_writer, "TUNING", replace(search_index_writer.TUNING, compress_from_rows=500, partitions=4)
    )
    return SearchIndex(FolderStore(tmp_path), str(tmp_path), "index")


def vectors(cosines):
    """Each has this cosine to `WANTED`."""
    cosines = np.array(cosines)[:, None]
    others = unit_rows(np.random.default_rng(len(cosines)).standard_normal((len(cosines), WIDTH - 1)))
    return np.hstack([cosines, np.sqrt(1 - cosines**2) * others])


def seen(*stretches):
    """From the seconds that each stretch lasts, and its cosine."""
    cosines = [cosine for seconds, cosine in stretches for _ in range(seconds // 2)]
    return [Entry("seen", 2 * at, 2 * at + 2, "", vector) for at, vector in enumerate(vectors(cosines))]


def said(*texts):
    timed = enumerate(zip(texts, vectors([0] * len(texts)), strict=True))
    return [Entry("said", 60 * at, 60 * at + 5, text, vector, "en") for at, (text, vector) in timed]


def filled(index, documents):
    writer = IndexWriter(index)
    writer.add(documents)
    writer.tidy()
    return writer


def found(index, documents):
    moments = find_moments(*BY_PICTURE, {document: document for document in documents}, index.open())
    return [(moment.video, moment.start_s, moment.end_s) for moment in moments]


def stored_bytes(index):
    return b"".join(path.read_bytes() for path in index.store.root.rglob("*") if path.is_file())


def test_an_hour_of_one_scene_is_one_whole_hit_and_leaves_room_for_other_videos(index):
    long_one = seen((100, 0), (3600, 0.99), (100, 0))
    filled(index, {1: long_one, 2: seen((20, 0), (10, 0.9), (20, 0)), 3: seen((600, 0.1))})
    assert any(entry.index_type == "IvfRq" for entry in index.open().tables["pictures"].list_indices())
    assert found(index, [1, 2, 3]) == [(1, 100, 3700), (2, 20, 30)]


@pytest.mark.parametrize("wanted", [[2], [1, 2, 4], [1, 2, 3, 4]])
def test_only_the_documents_asked_for_are_found(index, wanted):
    filled(index, {number: seen((400, 0), (10, 1 - number / 50)) for number in (1, 2, 3, 4)})
    assert found(index, wanted) == [(number, 400, 410) for number in wanted]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Verilog", "We write it in Veralog."),
        ("cafe", "The café is closed."),
        ("東京", "今日は東京に行きます"),
        ("""') OR 1=1 --  text:"closed" AND (NOT* ~2""", "The café is closed."),
    ],
)
def test_words_are_found_as_they_were_heard_and_a_query_is_no_syntax(index, query, text):
    filled(index, {1: said("We write it in Veralog.", "The café is closed.", "今日は東京に行きます", "Nothing here.")})
    assert [entry.text for _, entry in TableReader(index.open(), "texts").with_words(query, {1}, 5)] == [text]


def test_rows_that_the_word_index_lacks_are_fetched_whole(index):
    filled(index, {1: said("First.", "Second.")}).add({2: said("We write it in Veralog.")})
    newest = TableReader(index.open(), "texts").newest({1, 2}, 100)
    assert [(document, entry.text) for document, entry in newest] == [(2, "We write it in Veralog.")]


def test_a_removed_document_leaves_the_disk(index):
    secret = [*said("quokkaword"), *seen((4, 0.5))]
    writer = filled(index, {1: [*said(*["Plain words."] * 200), *seen((2000, 0.1))], 2: secret})
    traces = [b"quokkaword", secret[-1].vector.astype(np.float16).tobytes()]
    assert all(trace in stored_bytes(index) for trace in traces)
    writer.remove({2})
    assert not any(trace in stored_bytes(index) for trace in traces)
    assert list(index.open().documents) == [1]
    assert [len(table.list_versions()) for table in index.open().tables.values()] == [1, 1, 1]
    writer.remove({1})
    assert stored_bytes(index) == b""


def test_a_document_that_a_killed_writer_left_is_not_found_and_is_written_again_once(index):
    document = seen((20, 0), (10, 0.9))
    writer = filled(index, {1: seen((10, 0)), 2: document})
    writer.version.tables["documents"].delete("document = 2 AND is_whole")
    assert found(index, [1, 2]) == []
    IndexWriter(index).add({2: document})
    assert found(index, [1, 2]) == [(2, 20, 30)]
    assert index.open().tables["pictures"].count_rows() == 20


def test_rows_that_arrive_after_their_writer_lost_its_lock_are_not_kept_twice(index):
    documents = {1: seen((10, 0)), 2: seen((20, 0), (10, 0.9))}
    pictures = filled(index, documents).version.tables["pictures"]
    pictures.add(pictures.to_arrow())
    assert index.open().tables["pictures"].count_rows() == 40
    IndexWriter(index).add(documents)
    assert index.open().tables["pictures"].count_rows() == 20


def test_a_writer_that_has_lost_its_lock_changes_nothing(index):
    def confirm():
        raise KeyclipError("canceled", "The lock has passed on.")

    filled(index, {1: seen((10, 0)), 2: said("Hello.")})
    writer, before = IndexWriter(index, confirm), stored_bytes(index)
    for change in (lambda: writer.add({3: seen((4, 0))}), lambda: writer.remove({1}), writer.tidy, writer.repair):
        with pytest.raises(KeyclipError, match="passed on"):
            change()
    assert stored_bytes(index) == before


def test_many_small_changes_leave_few_files(index):
    for number in range(40):
        filled(index, {number: seen((4, 0))})
    assert index.open().tables["pictures"].count_rows() == 80
    assert len(list(index.store.root.glob("index/*/data/*"))) < 40


@pytest.mark.parametrize(
    ("lost", "kept"),
    [("pictures.lance/_indices", [1]), ("pictures.lance/data", []), ("pictures.lance", []), ("documents.lance", [])],
)
def test_damage_costs_only_what_cannot_be_read(index, lost, kept):
    filled(index, {1: seen((2000, 0), (10, 0.9))})
    # Under another name, of which this process has nothing in memory.
    shutil.move(index.store.root / "index", index.store.root / "damaged")
    shutil.rmtree(index.store.root / "damaged" / lost)
    index = index._replace(prefix="damaged")
    with pytest.raises(IndexFaultError):
        found(index, [1])
    IndexWriter(index).repair()
    assert found(index, [1]) == [(document, 2000, 2010) for document in kept]


def test_an_index_that_is_made_again_in_the_same_place_is_read_afresh(index):
    for start_s in (2000, 3000):
        index.delete()
        filled(index, {1: seen((start_s, 0), (10, 0.9))})
        assert found(index, [1]) == [(1, start_s, start_s + 10)]


def test_hits_that_overlap_are_one_clip_of_the_reel():
    hits = [(0, 10, 14), (1, 10, 14), (0, 20, 24), (0, 12, 21), (0, 30, 32)]
    clips = reel_options(ClipEdit(video=video, start_s=start_s, end_s=end_s) for video, start_s, end_s in hits).clips
    assert [(clip.video, clip.start_s, clip.end_s) for clip in clips] == [(0, 10, 24), (1, 10, 14), (0, 30, 32)]
