"""Offers the budget filler whole sentences, each valued by what it adds to the topics that are covered."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.transcript import Speech
from keyclip_classifier.embedding_similarity import map_blocks
from keyclip_classifier.selection.budget_filler import Cost
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan
from keyclip_classifier.selection.sentence_timeline import SentenceTimeline
from keyclip_classifier.time_series import ramp


@dataclass(frozen=True)
class TopicTuning:
    """What a sentence is worth.

    Attributes:
        topic_cosines: Sentences on different topics seldom pass the first, and those on one mostly pass the second.
        topic_weight: How much one sentence says of another by sharing its topic.
        cosine_weight: How much it says by their plain cosine.
        repeat_cosine: Above this, a sentence says the same again, which adds nothing.
        most_compared: Comparing is quadratic, and a long transcript's topics show in a sample of it.
        least_centrality: Added to each sentence's, so that a long budget is filled.
        least_gain: Likewise added to what it newly covers.
        brief_s: A sentence gains nothing by being shorter than this.
    """

    topic_cosines: tuple[float, float] = (0.15, 0.45)
    topic_weight: float = 0.7
    cosine_weight: float = 0.3
    repeat_cosine: float = 0.9
    most_compared: int = 1000
    least_centrality: float = 0.02
    least_gain: float = 0.01
    brief_s: float = 5


TUNING = TopicTuning()


class Topics:
    """How the sentences of some transcripts, numbered in turn, stand for each other."""

    def __init__(self, speeches: Sequence[Speech]) -> None:
        embeddings = np.concatenate([speech.embeddings for speech in speeches]).astype(np.float32)
        informativeness = np.concatenate([speech.informativeness for speech in speeches])
        sample = slice(None, None, math.ceil(len(embeddings) / TUNING.most_compared))
        shared = map_blocks(lambda block: _shared(block @ embeddings[sample].T), embeddings)
        repeats = (embeddings[sample] @ embeddings[sample].T > TUNING.repeat_cosine).sum(axis=1)
        weights = informativeness[sample] / repeats.clip(1)
        # A topic that gets twice the words is less than twice as important.
        shared *= (weights / np.sqrt(shared[sample] @ weights).clip(1)).astype(np.float32)
        self.coverage = shared
        """How much each sentence says of each sentence in a sample."""
        standing = shared.sum(axis=1) * informativeness
        self.centrality: Floats = standing / float(standing.max(initial=1e-9))
        """From 0 to 1: how much of all that is said each sentence stands for."""


def _shared(cosines: Floats) -> Floats:
    shared: Floats = TUNING.topic_weight * ramp(cosines, *TUNING.topic_cosines) + TUNING.cosine_weight * cosines.clip(0)
    return shared


class SentenceCandidates:
    """Sentences have lengths of their own, so only the limits on a clip's length that the user stated apply."""

    def __init__(self, timeline: SentenceTimeline, topics: Topics, limits: ClipLimits) -> None:
        self._timeline, self._coverage = timeline, topics.coverage
        self._shortest_s, self._longest_s = limits.stated_shortest_s or 0, limits.stated_longest_s or math.inf
        lengths_s = np.array([span.length_s for span in timeline.spans])
        self._worth = (topics.centrality + TUNING.least_centrality) / np.sqrt(np.maximum(lengths_s, TUNING.brief_s))
        self._covered = np.zeros(topics.coverage.shape[1])
        self._taken: set[int] = set()

    def __len__(self) -> int:
        return len(self._worth)

    def value(self, index: int) -> float:
        gain = np.maximum(self._coverage[index] - self._covered, 0).sum()
        return float((gain + TUNING.least_gain) * self._worth[index])

    def cost(self, index: int) -> Cost | None:
        timeline, shortest_s = self._timeline, self._shortest_around_s(index)
        passage = timeline.passage(index, shortest_s)
        added = set(passage) - self._taken
        if not added or not shortest_s <= timeline.span_of(passage).length_s <= self._longest_s:
            return None
        # The sentences whose preceding pause this brings into a clip.
        joins = {
            number
            for number in added | {number + 1 for number in added}
            if timeline.follows_on(number)
            and all(side in added or side in self._taken for side in (number - 1, number))
        }
        # Between two stated lengths, a clip that had to be split again could fall short of the lower one.
        touches_a_clip = len(added) < len(passage) or joins - set(passage[1:])
        if self._shortest_s and self._longest_s < math.inf and touches_a_clip:
            return None
        length_s = sum(timeline.spans[number].length_s for number in added) + sum(map(timeline.pause_before_s, joins))
        return Cost(length_s, clips=len(added) - len(joins))

    def take(self, index: int) -> set[int]:
        passage = self._timeline.passage(index, self._shortest_around_s(index))
        self._taken.update(passage)
        self._covered = np.maximum(self._covered, self._coverage[passage].max(axis=0))
        # A neighbour that would have been a clip too many can now join this one.
        return {number for number in (passage.start - 1, passage.stop) if 0 <= number < len(self)} - self._taken

    def clips(self) -> list[ClipSpan]:
        """What was taken, with sentences that follow on from each other joined."""
        passages: list[range] = []
        for number in sorted(self._taken):
            runs_on = passages and passages[-1].stop == number and self._timeline.follows_on(number)
            if runs_on and self._timeline.span_of(range(passages[-1].start, number + 1)).length_s <= self._longest_s:
                passages[-1] = range(passages[-1].start, number + 1)
            else:
                passages.append(range(number, number + 1))
        return [self._timeline.span_of(passage) for passage in passages]

    def _shortest_around_s(self, index: int) -> float:
        """A sentence that lengthens a clip need not be long enough for one."""
        follows_on = self._timeline.follows_on
        joins_a_clip = (index - 1 in self._taken and follows_on(index)) or (
            index + 1 in self._taken and follows_on(index + 1)
        )
        return 0 if joins_a_clip and self._longest_s == math.inf else self._shortest_s
