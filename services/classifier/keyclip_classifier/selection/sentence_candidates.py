"""Offers the budget filler passages of whole sentences, each valued by how much its seconds matter."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, unit_rows
from keyclip.schemas.summary import Chapter
from keyclip_classifier.recording import Recording
from keyclip_classifier.selection.budget_filler import EPSILON_S, Budget, BudgetFiller, Cost
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan
from keyclip_classifier.selection.passages import find_utterances, is_broken, passages_from
from keyclip_classifier.selection.sentence_timeline import SentenceTimeline
from keyclip_classifier.time_series import ramp


@dataclass(frozen=True)
class PassageValueTuning:
    """What a passage is worth: the mean importance of its seconds, less for being short or for repeating another.

    Attributes:
        whole_thought_s: A shorter passage loses value.
        least_passages: In a short summary, passages may be short enough for this many, and longer ones lose value.
        short_share: What a shorter passage keeps.
        brief_share: Under this share of a whole thought's length, it keeps ever less.
        most_short_share: Of the passages that are taken.
        too_many_short_share: What a short passage keeps after that.
        mean_length: Of passages, in whole thoughts. It tells how many there will be.
        longest_s: Of a passage, unless longer clips are asked for. Neighbours join to longer clips.
        ends_tried: Of the passages with one start, this many of the best are offered, and the two shortest.
        least_importance: Added to each second's, so that a long budget is filled.
        sharpness: The exponent of importance. A high one prefers what matters to what is merely well rounded.
        content_exponent: Of sentences that are spoken at once, each counts by its length and this power of its content.
        repeat_cosines: A passage repeats nothing of another up to the first, and all of it from the second.
        repeat_penalty: The share that it then loses.
        most_compared: Only this many passages, the first taken, count as said. Comparing all would be quadratic.
    """

    whole_thought_s: float = 10.2
    least_passages: int = 5
    short_share: float = 0.95
    brief_share: float = 0.5
    most_short_share: float = 0.45
    too_many_short_share: float = 0.2
    mean_length: float = 1.4
    longest_s: float = 20
    ends_tried: int = 3
    least_importance: float = 0.001
    sharpness: float = 3
    content_exponent: float = 0.25
    repeat_cosines: tuple[float, float] = (0.2, 0.8)
    repeat_penalty: float = 0.3
    most_compared: int = 100


TUNING = PassageValueTuning()


class Passage(NamedTuple):
    first: int
    last: int
    """Both are utterances."""
    chapter: int
    value: float
    is_broken: bool
    """It does not stand alone."""


class Passages:
    """All that can be chosen from."""

    def __init__(
        self,
        recording: Recording,
        importance: Floats,
        chapters: Sequence[Chapter],
        timeline: SentenceTimeline,
        limits: ClipLimits,
    ) -> None:
        # Sentences have lengths of their own, so only the limits on a clip's length that the user stated apply.
        self.shortest_s, self.longest_s = limits.stated_shortest_s or 0, limits.stated_longest_s or math.inf
        self.usual_s = min(TUNING.whole_thought_s, limits.total_s / TUNING.least_passages, self.longest_s)
        self._fair_s = max(limits.total_s / min(TUNING.least_passages, limits.max_clips or math.inf), self.shortest_s)
        self.best_sentence = int(importance.argmax())
        self.utterances = find_utterances(recording, timeline)
        firsts = [utterance.sentences[0] for utterance in self.utterances]
        self.vectors = unit_rows(np.add.reduceat(recording.topic_vectors, firsts))

        lengths_s = np.array([span.length_s for span in timeline.spans]).clip(EPSILON_S)
        own_s = np.array([utterance.span.length_s for utterance in self.utterances])
        weights = lengths_s * (recording.content + EPSILON_S) ** TUNING.content_exponent
        own = np.add.reduceat(importance * weights, firsts) / np.add.reduceat(weights, firsts)
        worth = (own**TUNING.sharpness + TUNING.least_importance) * own_s
        self._worth_before = np.append(0, worth.cumsum()).tolist()
        # A chapter can start with a slide, a moment after its first sentence does.
        middles_s = (recording.starts_s[firsts] + recording.ends_s[firsts]) / 2
        starts_s = [recording.time_s(chapter.video, chapter.start_s) for chapter in chapters]
        numbers = np.maximum.accumulate(np.searchsorted(starts_s, middles_s, "right"))
        stops = np.searchsorted(numbers, numbers, "right")
        self.offered = [
            passage
            for first, (chapter, stop) in enumerate(zip(numbers.tolist(), stops.tolist(), strict=True))
            for passage in self._starting_at(first, chapter, stop)
        ]

    def span(self, first: int, last: int) -> ClipSpan:
        return self.utterances[first].span._replace(end_s=self.utterances[last].span.end_s)

    def _starting_at(self, first: int, chapter: int, stop: int) -> Iterator[Passage]:
        reach_s = min(self.shortest_s + TUNING.longest_s, self.longest_s)
        found = []
        # A stated length counts for more than a chapter's end.
        for last, share in passages_from(
            self.utterances, first, len(self.utterances) if self.shortest_s else stop, reach_s
        ):
            length_s = self.span(first, last).length_s
            if length_s <= self.longest_s and (length_s >= self.shortest_s or last == first):
                brief_s = TUNING.brief_share * self.usual_s
                fullness = 1 if length_s >= self.usual_s else TUNING.short_share * min(length_s / brief_s, 1) ** 2
                fullness *= min(self._fair_s / max(length_s, EPSILON_S), 1)
                worth = self._worth_before[last + 1] - self._worth_before[first]
                found.append(
                    Passage(first, last, chapter, share * fullness * worth / max(length_s, EPSILON_S), is_broken(share))
                )
        yield from found[:2]
        yield from sorted(found[2:], key=lambda passage: -passage.value)[: TUNING.ends_tried]


class SentenceCandidates:
    def __init__(self, passages: Passages, budget: Budget, *, with_fragments: bool) -> None:
        self._passages, self._budget = passages, budget
        self._utterances = passages.utterances
        self._offered = [passage for passage in passages.offered if with_fragments or not passage.is_broken]
        self._briefest_s = 0 if with_fragments else TUNING.brief_share * passages.usual_s
        self._taken = [False] * (len(self._utterances) + 1)
        self._repeats: Floats = np.zeros(len(self._utterances), np.float32)
        self._chosen: list[tuple[int, int]] = []
        self._spare_short = math.inf
        if passages.usual_s == TUNING.whole_thought_s:
            self._spare_short = TUNING.most_short_share * budget.spare_s // (TUNING.mean_length * passages.usual_s)
        self._uncovered: set[int] = set()
        self._touching = defaultdict[int, list[int]](list)
        """By utterance, the passages that start or end with it."""
        for index, passage in enumerate(self._offered):
            for end in {passage.first, passage.last}:
                self._touching[end].append(index)

    def fill(self, leave_s: float) -> None:
        """First the best passage of each chapter, and then the best of the rest."""
        if self._budget.spare_clips > 1:
            self._uncovered = {passage.chapter for passage in self._offered}
            filler = BudgetFiller(self, self._budget)
            while self._uncovered and filler.take_best():
                pass
            self._uncovered = set()
        BudgetFiller(self, self._budget).fill(leave_s)

    def __len__(self) -> int:
        return len(self._offered)

    def value(self, index: int) -> float:
        first, last, _, value, _ = self._offered[index]
        if self._spare_short <= 0 and self._is_short(first, last):
            value *= TUNING.too_many_short_share
        return value * (1 - TUNING.repeat_penalty * float(self._repeats[first : last + 1].max()))

    def cost(self, index: int) -> Cost | None:
        first, last, chapter, *_ = self._offered[index]
        if any(self._taken[first : last + 1]):
            return None
        passages, span = self._passages, self._passages.span(first, last)
        joins_before, joins_after = self._joins(first), self._joins(last + 1)
        # A passage that lengthens a clip need not be long enough for one, unless the clip might have to be split again.
        if span.length_s < passages.shortest_s and (passages.longest_s < math.inf or not (joins_before or joins_after)):
            return None
        if span.length_s < self._briefest_s and not (joins_before or joins_after):
            return None
        if self._uncovered and (chapter not in self._uncovered or span.length_s > self._covering_length_s()):
            return None
        if passages.longest_s < math.inf:
            return Cost(span.length_s)
        start_s = self._utterances[first - 1].span.end_s if joins_before else span.start_s
        end_s = self._utterances[last + 1].span.start_s if joins_after else span.end_s
        return Cost(end_s - start_s, clips=1 - joins_before - joins_after)

    def take(self, index: int) -> list[int]:
        first, last, chapter, *_ = self._offered[index]
        self._taken[first : last + 1] = [True] * (last + 1 - first)
        self._chosen.append((first, last))
        self._spare_short -= self._is_short(first, last)
        self._uncovered.discard(chapter)
        if len(self._chosen) <= TUNING.most_compared:
            vectors = self._passages.vectors
            said = unit_rows(vectors[first : last + 1].sum(axis=0))
            self._repeats = np.maximum(self._repeats, ramp(vectors @ said, *TUNING.repeat_cosines))
        # A neighbour that would have been a clip too many, or too short, can now join this one.
        return [*self._touching[first - 1], *self._touching[last + 1]]

    def clips(self) -> list[ClipSpan]:
        """What was taken. Passages that follow on from each other are joined, unless a longest clip is stated."""
        clips: list[ClipSpan] = []
        for first, last in sorted(self._chosen):
            span = self._passages.span(first, last)
            if self._utterances[first].follows_on and self._taken[first - 1] and self._passages.longest_s == math.inf:
                clips[-1] = clips[-1]._replace(end_s=span.end_s)
            elif clips and clips[-1].video == span.video:
                clips.append(span._replace(start_s=max(span.start_s, clips[-1].end_s)))
            else:
                clips.append(span)
        return clips

    def _is_short(self, first: int, last: int) -> bool:
        return self._passages.span(first, last).length_s < self._passages.usual_s

    def _joins(self, number: int) -> bool:
        """Whether this utterance runs on from the one before, and one of the two is taken."""
        is_inside = number < len(self._utterances) and self._utterances[number].follows_on
        return is_inside and (self._taken[number - 1] or self._taken[number])

    def _covering_length_s(self) -> float:
        """The longest passage that leaves room for one of the usual length in each other chapter."""
        spare_s, count, usual_s = self._budget.spare_s, len(self._uncovered), self._passages.usual_s
        mean_s = TUNING.mean_length * usual_s
        return max(spare_s - mean_s * (count - 1), spare_s / count, mean_s * (spare_s < count * usual_s))
