"""Lets a strategy see the files of a split recording as one video, so that a clip may cross their join."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from keyclip.schemas.features import SPAN_FIELDS, Features
from keyclip_classifier.scoring.heuristics import Heuristics
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.clip_spans import ClipSpan, Videos

_SHORTEST_PIECE_S = 0.3
# They have no row for each second, and no strategy reads them.
_UNREAD_FIELDS = ("object_names", "changed_s", "foreground_cells", "difference_cells", "passing_cells")


class JoinedParts:
    def __init__(self, videos: Videos, recordings: Sequence[Sequence[int]]) -> None:
        """`recordings` has the indexes of each one's parts."""
        self._parts = {parts[0]: {index: videos[index] for index in parts} for parts in recordings}
        self.videos = {first: _joined(list(parts.values())) for first, parts in self._parts.items()}
        """By the index of the first part."""

    def pieces(self, span: ClipSpan) -> Iterator[ClipSpan]:
        """What each file has of a clip."""
        parts = self._parts[span.video]
        for (index, part), offset_s in zip(parts.items(), _offsets_s(list(parts.values())), strict=True):
            piece = ClipSpan(index, max(span.start_s - offset_s, 0), min(span.end_s - offset_s, part.duration_s))
            if len(parts) == 1 or piece.length_s >= min(_SHORTEST_PIECE_S, span.length_s / 2):
                yield piece


def _offsets_s(parts: Sequence[ScoredVideo]) -> list[float]:
    return [sum(part.duration_s for part in parts[:count]) for count in range(len(parts))]


def _joined(parts: Sequence[ScoredVideo]) -> ScoredVideo:
    """Each of its seconds has the values of the part's second that lies at its middle."""
    if len(parts) == 1:
        return parts[0]
    offsets_s, duration_s = np.array(_offsets_s(parts)), sum(part.duration_s for part in parts)
    middles_s = np.minimum(np.arange(math.ceil(duration_s)) + 0.5, duration_s - 1e-3)
    numbers = np.searchsorted(offsets_s, middles_s, "right") - 1
    first_rows = np.cumsum([0, *(len(part.scores) for part in parts)])
    rows = first_rows[numbers] + (middles_s - offsets_s[numbers]).astype(int)

    def by_second(tables: Sequence[Mapping[str, Any]], names: Sequence[str]) -> dict[str, Any]:
        return {name: np.concatenate([table[name] for table in tables])[rows] for name in names}

    features = [vars(part.features) for part in parts]
    skipped = (*SPAN_FIELDS, *_UNREAD_FIELDS)
    names = [own.name for own in fields(Features) if own.name not in skipped and np.ndim(features[0][own.name])]
    spans_s: dict[str, Any] = {
        name: np.concatenate([own[name] + offset_s for own, offset_s in zip(features, offsets_s, strict=True)])
        for name in SPAN_FIELDS
    }
    tags_s = [
        offset_s + at_s
        for own, offset_s in zip(features, offsets_s.tolist(), strict=True)
        for at_s in own["video"].hilights_s
    ]
    video = parts[0].features.video.model_copy(update={"duration_s": duration_s, "hilights_s": tags_s})
    measured = by_second(features, [name for name in names if len(features[0][name])])
    return ScoredVideo(
        replace(parts[0].features, video=video, **measured, **spans_s),
        np.concatenate([part.scores for part in parts])[rows],
        Heuristics(**by_second([vars(part.heuristics) for part in parts], [own.name for own in fields(Heuristics)])),
        by_second([part.table for part in parts], list(parts[0].table)),
        parts[0].adjusted,
        np.concatenate([np.broadcast_to(part.wanted_seconds, len(part.scores)) for part in parts])[rows],
    )
