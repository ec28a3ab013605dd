"""Meets a length with several videos, whose ends leave clips shorter than the selection took them for."""

import math
from collections.abc import Callable
from typing import NamedTuple

from keyclip.options import Options
from keyclip.video.info import Span
from keyclip_classifier.edges import without_slivers
from keyclip_classifier.keyframes import clip_seconds
from keyclip_classifier.scoring import Scored
from keyclip_classifier.selection import Selection
from keyclip_classifier.sequence import VideoSequence

_ROUNDS = 5
_TOLERATED_SHORTFALL = 0.05
_SHORTEST_TRIMMED_S = 2


class _Piece(NamedTuple):
    score: float
    start_s: float
    end_s: float


def fill(
    select: Callable[[float], Selection], sequence: VideoSequence, scored: Scored, options: Options, budget_s: float
) -> Selection:
    """Ask for more until the footage fills the budget, then trim what is over."""
    asked_s, best = budget_s, Selection([], [])
    for _ in range(_ROUNDS):
        spans, warnings = select(asked_s)
        spans = _on_footage(spans, sequence, options.max_clip or math.inf)
        if best.spans and _total_s(spans) <= _total_s(best.spans):
            break
        best = Selection(spans, warnings)
        if not spans or _total_s(spans) >= (1 - _TOLERATED_SHORTFALL) * budget_s:
            break
        asked_s = math.ceil(max(asked_s * budget_s / _total_s(spans), asked_s + options.clip_range_s[0]))
    pieces = [_Piece(float(scored.scores[clip_seconds(span)].mean()), *span) for span in best.spans]
    spans = _trimmed(pieces, budget_s, options.min_clip)
    return Selection(
        [without_slivers(span, scored.features.cuts_s, options.min_clip or 1) for span in spans], best.warnings
    )


def _on_footage(spans: list[Span], sequence: VideoSequence, longest_s: float) -> list[Span]:
    """Move clips off the padding of short videos, and let those at a video's last whole second run to its end."""
    moved: list[Span] = []
    for start_s, end_s in spans:
        first_s, last_s = sequence.bounds_s(start_s)
        start_s = max(start_s - max(end_s - last_s, 0), first_s, moved[-1][1] if moved else 0)
        if end_s > last_s or (end_s >= math.floor(last_s) and last_s - start_s <= longest_s):
            end_s = last_s
        if end_s - start_s >= min(1, last_s - first_s):
            moved.append((start_s, end_s))
    return moved


def _trimmed(pieces: list[_Piece], budget_s: float, min_clip_s: int | None) -> list[Span]:
    """Shorten the worst clips first, and drop them only if that is not enough."""
    shortest_s, kept = min(min_clip_s or _SHORTEST_TRIMMED_S, budget_s), sorted(pieces)
    while sum(min(piece.end_s - piece.start_s, shortest_s) for piece in kept) > budget_s + 1:
        del kept[0]
    excess_s, spans = sum(piece.end_s - piece.start_s for piece in kept) - budget_s, []
    for _, start_s, end_s in kept:
        cut_s = max(min(excess_s, end_s - start_s - shortest_s), 0)
        excess_s -= cut_s
        spans.append((start_s, end_s - cut_s))
    return sorted(spans)


def _total_s(spans: list[Span]) -> float:
    return sum(end - start for start, end in spans)
