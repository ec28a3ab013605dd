"""Scores entries against a query, and joins the matches into whole moments, the best first."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.retrieval.entries import Entry
from keyclip.retrieval.picture_relevance import objects_asked_for, picture_margins
from keyclip.retrieval.query import Query
from keyclip.retrieval.text_relevance import text_margins
from keyclip.schemas.match import Kind

"""Whatever the caller tells videos apart by."""


@dataclass(frozen=True)
class RankingTuning:
    """A margin is zero at the threshold for a match, and about one for a clear match.

    Attributes:
        steepness: A score is the logistic function of the margin times this.
        behind_best_margin: A match lies no further than this below the best of its kind in its video.
        in_view_margin: Once a video is known to show the thing, its other pictures may fall this far short.
        within_moment_margin: A moment takes in neighbours that lie no further than this below its best entry.
        longest_gap_s: Entries this near to each other are neighbours.
        crowding_factor: Each hit of a video leaves its next this share of its score, for the order of hits.
    """

    steepness: float = 2
    behind_best_margin: float = 1.2
    in_view_margin: float = 0.4
    within_moment_margin: float = 0.7
    longest_gap_s: float = 2.5
    crowding_factor: float = 0.8


TUNING = RankingTuning()


class Moment[Video: Hashable](NamedTuple):
    video: Video
    kind: Kind
    start_s: float
    end_s: float
    score: float
    """From 0 to 1. The best match of a video has 0.5 or more."""
    text: str
    best_s: float
    """The middle of the entry that fits best, for a thumbnail."""


class ScoredEntry(NamedTuple):
    entry: Entry
    margin: float

    @property
    def score(self) -> float:
        return float(1 / (1 + np.exp(-TUNING.steepness * self.margin)))


def score_entries(query: Query, entries: Sequence[Entry], *, matches_only: bool = True) -> list[ScoredEntry]:
    """Some or all of one video's, in the order of their kinds and times."""
    by_kind: dict[Kind, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (entry.kind, entry.start_s)):
        if entry.kind == "seen" or query.text:
            by_kind[entry.kind].append(entry)
    scored = []
    for kind, own in by_kind.items():
        margins = picture_margins(query, own) if kind == "seen" else text_margins(query, own)
        least = _least_margin(kind, float(margins.max())) if matches_only else -np.inf
        scored += [ScoredEntry(*pair) for pair in zip(own, margins.tolist(), strict=True) if pair[1] >= least]
    return scored


def _least_margin(kind: Kind, best_margin: float) -> float:
    is_in_view = kind == "seen" and best_margin >= 0
    return max(-TUNING.in_view_margin if is_in_view else 0, best_margin - TUNING.behind_best_margin)


def rank_hits[Video: Hashable](
    query: Query, candidates: Iterable[tuple[Video, Entry]], *, limit: int | None = None, matches_only: bool = True
) -> list[Moment[Video]]:
    """`candidates` holds each entry once. A moment is whole only if its best entry's neighbours are among them."""
    by_video: dict[Video, list[Entry]] = defaultdict(list)
    for video, entry in candidates:
        by_video[video].append(entry)
    moments = [
        moment
        for video, entries in by_video.items()
        for moment in _moments(video, score_entries(query, entries, matches_only=matches_only))
    ]
    return [_with_shown_text(moment, query, by_video[moment.video]) for moment in _without_crowding(moments)[:limit]]


def _with_shown_text[Video: Hashable](moment: Moment[Video], query: Query, entries: Sequence[Entry]) -> Moment[Video]:
    """An answer is part of what is said in a moment, whether or not it matches."""
    if moment.kind == "seen":
        return moment._replace(text=", ".join(objects_asked_for(query.text, moment.text)))
    if moment.kind == "text":
        return moment
    heard = [entry for entry in entries if entry.kind == "said" and moment.start_s <= entry.start_s < moment.end_s]
    return moment._replace(text=" ".join(entry.text for entry in sorted(heard, key=lambda entry: entry.start_s)))


def _moments[Video: Hashable](video: Video, scored: Sequence[ScoredEntry]) -> Iterator[Moment[Video]]:
    """Grows one around the best entry that is left, and so on."""
    unused = set(range(len(scored)))
    for peak in sorted(unused, key=lambda index: -scored[index].margin):
        if peak not in unused:
            continue
        best, edges = scored[peak], []
        for direction in (-1, 1):
            edge = peak
            while edge + direction in unused and _continues(scored[edge], scored[edge + direction], best):
                edge += direction
            edges.append(edge)
        unused.difference_update(range(edges[0], edges[1] + 1))
        entries = [member.entry for member in scored[edges[0] : edges[1] + 1]]
        kind, end_s = best.entry.kind, max(entry.end_s for entry in entries)
        # A weaker match in a question's answer is part of this moment.
        inside = edges[1] + 1
        while kind == "said" and inside in unused and scored[inside].entry[:2] < ("said", end_s):
            unused.remove(inside)
            inside += 1
        best_s = (best.entry.start_s + best.entry.end_s) / 2
        yield Moment(video, kind, entries[0].start_s, end_s, round(best.score, 4), best.entry.text, best_s)


def _continues(edge: ScoredEntry, neighbour: ScoredEntry, best: ScoredEntry) -> bool:
    gap_s = max(edge.entry.start_s, neighbour.entry.start_s) - min(edge.entry.end_s, neighbour.entry.end_s)
    is_alike = neighbour.entry.kind == best.entry.kind and neighbour.margin >= best.margin - TUNING.within_moment_margin
    return is_alike and gap_s <= TUNING.longest_gap_s


def _without_crowding[Video: Hashable](moments: Iterable[Moment[Video]]) -> list[Moment[Video]]:
    earlier: Counter[Video] = Counter()
    ranked = []
    for moment in sorted(moments, key=lambda moment: -moment.score):
        ranked.append((moment.score * TUNING.crowding_factor ** earlier[moment.video], moment))
        earlier[moment.video] += 1
    return [moment for _, moment in sorted(ranked, key=lambda pair: -pair[0])]
