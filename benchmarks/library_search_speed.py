"""The time, memory and recall of a search in a large index, with real queries and generated videos."""

import csv
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa

import keyclip
from benchmarks.generated_library import PICTURE_S, fill_index
from harness import measurement
from keyclip.arrays import Floats
from keyclip.engines.local.library_index import LibraryIndex
from keyclip.errors import given
from keyclip.retrieval.index_search import TUNING, find_moments
from keyclip.retrieval.picture_relevance import TUNING as RELEVANCE
from keyclip.retrieval.query import Query
from keyclip.retrieval.ranking import rank_hits
from keyclip.retrieval.search_models import SearchModels
from keyclip.schemas.search import Search
from keyclip.settings import load_settings
from keyclip.storage.search_index import IndexVersion
from keyclip.storage.search_index_reader import TableReader

_QUERIES = Path(__file__).with_name("search_queries.tsv")
_FIRST = 10
_WARM_UPS, _COLD_ROUNDS = 3, 5
# An exact search compares every picture in full, and ranks all those of this many videos, which have the best ones.
_EXACT_VIDEOS = 60


def run(hours: float, folder: Path, real_features: Path | None) -> None:
    """The index is built only if the folder has none of this size."""
    folder = folder / f"{hours:g}-hours{'-like-real' if real_features else ''}"
    settings = load_settings(data_dir=folder)
    with _QUERIES.open() as file:
        texts = list(
            dict.fromkeys(row["query"] for row in csv.DictReader(file, delimiter="\t") if row["use"] == "report")
        )
    queries = [SearchModels(settings).encode(Search(text=text)) for text in texts]
    if not LibraryIndex(settings).documents():
        files = sorted(real_features.glob("*.npz")) if real_features else []
        real = [np.load(path)["embedding"][::PICTURE_S].astype(np.float32) for path in files]
        print(f"Built the index in {measurement.wall_s(lambda: fill_index(settings, hours, queries, real)):.0f} s.")

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        times_ms, peak_gb = fresh.submit(_search_warm, folder, texts).result()
    os.environ["KEYCLIP_DATA_DIR"] = str(folder)
    cold_s = median(measurement.command_s("search", text) for text in texts[:_COLD_ROUNDS])
    disk_gb = sum(path.stat().st_size for path in folder.rglob("*")) / 1e9
    measurement.print_header(
        "Hours", "Queries", "Median, ms", "95th percentile, ms", "Memory, GB", "Cold, s", "Disk, GB"
    )
    measurement.print_row(hours, len(texts), *map(round, np.percentile(times_ms, [50, 95])), peak_gb, cold_s, disk_gb)
    recalls = LibraryIndex(settings).read(lambda index: list(_recalls(index, queries)))
    measurement.print_header("Of the ten nearest pictures, %", "Of the first ten hits, %")
    measurement.print_row(*(100 * np.mean(recalls, axis=0)).tolist())


def _search_warm(folder: Path, texts: Sequence[str]) -> tuple[list[float], float]:
    """Each search's time, with the encoding of its words, and the most memory that was resident."""
    times_ms = []
    with keyclip.Engine(data_dir=folder) as engine:
        for text in [*texts[:_WARM_UPS], *texts]:
            started_s = time.monotonic()
            engine.search(text)
            times_ms.append(1000 * (time.monotonic() - started_s))
    status = Path("/proc/self/status").read_text()
    return times_ms[_WARM_UPS:], int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def _recalls(index: IndexVersion, queries: Sequence[Query]) -> Iterator[tuple[float, float]]:
    """For each query, the share of an exact search's first ten that the index gives: of pictures, and of hits."""
    table, reader = index.tables["pictures"], TableReader(index, "pictures")
    wanted = np.array([query.image_vector for query in queries]).T
    rivals, blocks = given(queries[0].rival_vectors), []
    for rows in table.search().select(["document", "start_s", "vector"]).to_batches():
        vectors = _vectors(rows)
        to_rivals = np.sort(vectors @ rivals.T)[:, -RELEVANCE.rivals :].mean(axis=1)
        blocks.append((rows["document"].to_numpy(), rows["start_s"].to_numpy(), vectors @ wanted, to_rivals))
    documents, starts_s, similarities, to_rivals = map(np.concatenate, zip(*blocks, strict=True))
    videos = {document: document for document in index.documents}
    for query, own in zip(queries, similarities.T, strict=True):
        best_first = documents[np.argsort(RELEVANCE.rival_share * to_rivals - own)[:100_000]]
        exact = reader.everything(list(dict.fromkeys(best_first.tolist()))[:_EXACT_VIDEOS])
        closest = np.argpartition(-own, _FIRST)[:_FIRST]
        nearest = reader.nearest(query.image_vector, videos, TUNING.pictures_per_hit * TUNING.counted_hits[0])
        pictures = {(video, entry.start_s) for video, entry in nearest[:_FIRST]}
        exact_pictures = set(zip(documents[closest].tolist(), starts_s[closest].tolist(), strict=True))

        query = replace(query, sentence_vector=None)
        hits = find_moments(Search(text=query.text, limit=_FIRST, all=True), query, videos, index)
        exact_hits = rank_hits(query, exact, limit=_FIRST, matches_only=False)
        shared = sum(
            any(hit.video == exact_hit.video and hit.start_s <= exact_hit.best_s <= hit.end_s for hit in hits)
            for exact_hit in exact_hits
        )
        yield len(pictures & exact_pictures) / _FIRST, shared / len(exact_hits)


def _vectors(rows: Any) -> Floats:
    column = pa.table(rows)["vector"].combine_chunks()
    vectors: Floats = column.flatten().to_numpy().reshape(len(rows), -1).astype(np.float32)
    return vectors
