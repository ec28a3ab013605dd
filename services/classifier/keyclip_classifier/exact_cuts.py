"""Cuts are only guessed where samples were passed over. Near the edges of clips they are then sought exactly."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from keyclip.arrays import Floats
from keyclip.media.video_info import Span
from keyclip.schemas.cuts import CutSearch, ExactCuts
from keyclip.schemas.features import Features
from keyclip.spans import joined_spans
from keyclip_classifier.selection.clip_spans import ClipSpan
from keyclip_classifier.selection.edge_snapping import TUNING as SNAPPING
from keyclip_classifier.time_series import overlapping

# A stretch is decoded from its keyframe anyway, so one this near is joined to it.
_JOINED_WITHIN_S = 0.5


def cut_searches(spans: Iterable[ClipSpan], videos: Sequence[Features]) -> list[CutSearch]:
    """The stretches in which an edge might find a cut."""
    found: dict[int, set[Span]] = {}
    for span in spans:
        for edge_s in span.times_s:
            near_s = overlapping(videos[span.video].unsure_s, edge_s - SNAPPING.reach_s, edge_s + SNAPPING.reach_s)
            found.setdefault(span.video, set()).update(map(tuple, near_s.tolist()))
    return [
        CutSearch(video, span_s)
        for video, spans_s in found.items()
        for span_s in joined_spans(sorted(spans_s), _JOINED_WITHIN_S)
    ]


def with_exact_cuts(features: Features, exact: ExactCuts) -> Features:
    """They take the place of the guesses in their stretch, and so do its swings."""
    cuts_s = _replaced(features.cuts_s, exact.span_s, exact.cuts_s)
    return replace(features, cuts_s=cuts_s, swings_s=_replaced(features.swings_s, exact.span_s, exact.swings_s))


def _replaced(spans_s: Floats, within_s: Span, exact_s: Sequence[Span]) -> Floats:
    is_outside = (spans_s[:, 1] <= within_s[0]) | (spans_s[:, 0] >= within_s[1])
    joined_s = np.concatenate([spans_s[is_outside], np.reshape(exact_s, (-1, 2))])
    return joined_s[joined_s[:, 1].argsort()]
