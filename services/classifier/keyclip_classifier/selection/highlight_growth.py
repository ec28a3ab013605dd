"""Lets highlight clips grow, a whole second at a time, into the best of their neighbouring seconds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import label, median_filter

from keyclip.arrays import Mask
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.budget_filler import Budget, Cost, whole_seconds
from keyclip_classifier.selection.clip_spans import ClipSpan
from keyclip_classifier.selection.events import event_seconds
from keyclip_classifier.selection.informative_runs import MEDIAN_WINDOW_S

TIE_BREAK = 1e-3
"""A weight so small that it only parts equals."""
_ONE_MORE_SECOND = Cost(1, clips=0)


class WholeSeconds:
    """One video's whole seconds, and which of them clips have taken."""

    def __init__(self, index: int, video: ScoredVideo, worth_keeping: Mask, unusable: Mask) -> None:
        self.index, self.video = index, video
        self.count = count = max(math.floor(video.duration_s), 1)
        self.taken = np.zeros(count, bool)
        self.unusable = unusable[:count]
        self.worth_keeping = worth_keeping[:count].copy()
        # The last, partial second is no clip's to grow into, so what happens there counts for the one before.
        self.worth_keeping[-1] |= worth_keeping[-1]
        # Cutting median-filtered scores at any level gives what the paper gets by filtering its decisions.
        scores = video.reel_scores[:count]
        self.scores = median_filter(scores, size=MEDIAN_WINDOW_S, mode="nearest") + TIE_BREAK * scores
        self.shots = np.cumsum(np.isin(np.arange(count), np.round(video.features.cuts_s[:, 1])))
        self.events = label((event_seconds(video) & video.adjusted & ~unusable)[:count])[0]
        """Numbered from 1, with 0 between them."""

    def is_free(self, second: int) -> bool:
        return 0 <= second < self.count and not self.taken[second] and bool(self.worth_keeping[second])


@dataclass
class GrowingClip:
    seconds: WholeSeconds
    start: int
    end: int
    shot: int
    """The one that it was placed on."""
    is_whole_video: bool = False

    @property
    def span(self) -> ClipSpan:
        end_s = self.seconds.video.duration_s if self.is_whole_video else self.end
        return ClipSpan(self.seconds.index, self.start, end_s)

    @property
    def free_neighbours(self) -> list[int]:
        return [second for second in (self.start - 1, self.end) if self.seconds.is_free(second)]

    def split(self) -> GrowingClip:
        """Keeps the first half, and returns the second."""
        second_half = GrowingClip(self.seconds, (self.start + self.end) // 2, self.end, self.shot)
        self.end = second_half.start
        return second_half


def grow_clips(clips: Iterable[GrowingClip], budget: Budget, longest_s: float, *, across_cuts: bool) -> None:
    """In each round, the better half of the clips that can still grow take a second each."""
    while budget.affords(_ONE_MORE_SECOND):
        offers = [(best, clip) for clip in clips if (best := _best_neighbour(clip, longest_s, across_cuts))]
        if not offers:
            return
        offers.sort(key=lambda offer: (offer[0], offer[1].start), reverse=True)
        for (_, second), clip in offers[: min(len(offers) // 2 + 1, whole_seconds(budget.spare_s))]:
            if clip.seconds.is_free(second):
                budget.spend(_ONE_MORE_SECOND)
                clip.seconds.taken[second] = True
                clip.start, clip.end = min(clip.start, second), max(clip.end, second + 1)
        clips = [clip for _, clip in offers]


def _best_neighbour(clip: GrowingClip, longest_s: float, across_cuts: bool) -> tuple[float, int] | None:
    """Its score, and the second."""
    if clip.end - clip.start >= longest_s:
        return None
    allowed = (second for second in clip.free_neighbours if across_cuts or clip.seconds.shots[second] == clip.shot)
    return max(((float(clip.seconds.scores[second]), second) for second in allowed), default=None)
