"""The paper's strategy, for the duration `auto`: every run of seconds that is classed informative."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from keyclip.arrays import Mask, runs
from keyclip_classifier.scoring.scorer import INFORMATIVE_FROM
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Videos
from keyclip_classifier.selection.edge_snapping import without_slivers
from keyclip_classifier.time_series import seconds_of

MEDIAN_WINDOW_S = 3
MINIMUM_RUN_S = 5


def smooth_decisions(informative: Mask, median_s: int = MEDIAN_WINDOW_S, minimum_run_s: int = MINIMUM_RUN_S) -> Mask:
    """A zero-padded median filter (N1), then the removal of runs shorter than N2."""
    filtered = median_filter(informative.astype(np.uint8), size=median_s, mode="constant").astype(bool)
    for start, end in runs(filtered):
        filtered[start:end] = end - start >= minimum_run_s
    return np.asarray(filtered)


def choose_informative_runs(videos: Videos, limits: ClipLimits, unusable: Mapping[int, Mask]) -> list[ClipSpan]:
    """Runs are split or left out only where the user set a limit."""
    spans = [
        ClipSpan(index, *run)
        for index, video in videos.items()
        for run in _split_runs((video.scores >= INFORMATIVE_FROM) & ~unusable[index], limits)
    ]
    spans.sort(key=lambda span: -videos[span.video].scores[seconds_of(span.times_s)].mean())
    return [
        without_slivers(
            span._replace(end_s=min(span.end_s, videos[span.video].duration_s)),
            videos[span.video].features.cuts_s,
            limits.stated_shortest_s or 1,
        )
        for span in sorted(spans[: limits.max_clips])
    ]


def _split_runs(informative: Mask, limits: ClipLimits) -> Iterator[tuple[int, int]]:
    # A video that is shorter than a run can still be one.
    shortest_s = min(limits.stated_shortest_s or min(MINIMUM_RUN_S, limits.shortest_s), len(informative))
    for start, end in runs(smooth_decisions(informative, minimum_run_s=shortest_s)):
        longest_s = limits.stated_longest_s or end - start
        parts = min(math.ceil((end - start) / longest_s), (end - start) // shortest_s)
        kept_s = min(end - start, parts * longest_s)
        yield from pairwise(start + kept_s * part // parts for part in range(parts + 1))
