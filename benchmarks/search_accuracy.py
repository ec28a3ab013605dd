"""How well a search finds TVSum's videos by their titles, their categories and things in them, and nothing else."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import keyclip
from harness import measurement
from keyclip.schemas.search import DEFAULT_HITS_OF_ALL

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
    """Searched as by `keyclip search`."""

    def __init__(self, engine: keyclip.Engine, dataset: Path) -> None:
        self._engine = engine
        engine.index(dataset)

    def videos_found(self, text: str, *, matches_only: bool = True) -> list[str]:
        """In the order of their first hits."""
        hits = self._engine.search(text, all=not matches_only, limit=DEFAULT_HITS_OF_ALL)
        return list(dict.fromkeys(Path(hit.video).stem for hit in hits))


def run(dataset: Path, scratch: Path) -> None:
    with keyclip.Engine(data_dir=scratch) as engine:
        _print_figures(Library(engine, dataset), _rows(Path(f"{dataset.resolve()}-titles.tsv")))


def _print_figures(library: Library, titles: Sequence[Row]) -> None:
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
