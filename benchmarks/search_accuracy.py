"""How well a search finds TVSum's videos by their titles, their categories and things in them, and nothing else."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import keyclip
from harness import measurement
from keyclip.models.text_encoder import TextEncoder
from keyclip.retrieval.entries import Entry, entries_of
from keyclip.retrieval.query import encode_query
from keyclip.retrieval.ranking import rank_hits
from keyclip.settings import load_settings
from keyclip_speech.sentence_embeddings import SentenceEncoder

CATEGORIES = {
    "VT": "changing a vehicle tire",
    "VU": "getting a vehicle unstuck",
    "GA": "grooming an animal",
    "MS": "making a sandwich",
    "PK": "parkour",
    "PR": "a parade",
    "FM": "a flash mob gathering",
    "BK": "beekeeping",
    "BT": "attempting bike tricks",
    "DS": "a dog show",
}
# Model-labelled, from nine frames of each video. The thresholds were set on the rows marked `tune`.
QUERIES = Path(__file__).with_name("search_queries.tsv")

Row = dict[str, str]


class Library:
    def __init__(self, dataset: Path, videos: Sequence[str]) -> None:
        self._text_encoder, self._text_embedder = TextEncoder(load_settings()), SentenceEncoder(load_settings())
        self._entries: list[tuple[str, Entry]] = []
        self._length_s = 0.0
        with keyclip.Engine() as engine:
            for video in videos:
                features = engine.extract_features(dataset / f"{video}.mp4")
                self._length_s += features.video.duration_s
                self._entries += [(video, entry) for entry in entries_of(features, None, [], self._text_embedder)]

    def videos_found(self, text: str, *, matches_only: bool = True) -> list[str]:
        """In the order of their first hits."""
        query = encode_query(text, self._text_encoder, self._text_embedder, self._length_s)
        return list(dict.fromkeys(hit.video for hit in rank_hits(query, self._entries, matches_only=matches_only)))


def run(dataset: Path) -> None:
    titles = _rows(Path(f"{dataset.resolve()}-titles.tsv"))
    library = Library(dataset, [row["video"] for row in titles])
    measurement.print_header("Hits", "Title: first", "Title: in the first five", "Categories: mean average precision")
    for name, matches_only in (("The whole ranking", False), ("Matches only", True)):
        measurement.print_row(name, *_ranking_figures(library, titles, matches_only=matches_only))
    measurement.print_header("Queries", "Present things found", "Absent things with no hit", "Wrong")
    for use in ("tune", "report"):
        measurement.print_row(use, *_threshold_figures(library, titles, use))


def _ranking_figures(library: Library, titles: Sequence[Row], *, matches_only: bool) -> list[str]:
    found = {row["video"]: library.videos_found(row["title"], matches_only=matches_only) for row in titles}
    shares = [np.mean([video in ranked[:depth] for video, ranked in found.items()]) for depth in (1, 5)]
    precisions = []
    for category, name in CATEGORIES.items():
        wanted = {row["video"] for row in titles if row["category"] == category}
        is_right = [video in wanted for video in library.videos_found(name, matches_only=matches_only)]
        among_found = average_precision_score(is_right, -np.arange(len(is_right))) if any(is_right) else 0
        precisions.append(among_found * sum(is_right) / len(wanted))
    return [f"{figure:.3f}" for figure in (*shares, np.mean(precisions))]


def _threshold_figures(library: Library, titles: Sequence[Row], use: str) -> list[str]:
    present, absent = {}, {}
    for row in _rows(QUERIES):
        if row["use"] == use:
            labels, found = set(row["shown_in"].split()), library.videos_found(row["query"])
            wanted = {video["video"] for video in titles if labels & {video["video"], video["category"]}}
            if wanted:
                present[row["query"]] = bool(wanted.intersection(found))
            else:
                absent[row["query"]] = not found
    wrong = [query for query, is_right in (present | absent).items() if not is_right]
    return [*(f"{sum(results.values())} of {len(results)}" for results in (present, absent)), ", ".join(wrong)]


def _rows(path: Path) -> list[Row]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
