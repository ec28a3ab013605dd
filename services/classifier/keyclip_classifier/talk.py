"""Chooses whole sentences that between them cover all that a talk is about."""

import heapq
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from keyclip.arrays import Floats, Mask
from keyclip.features import Features
from keyclip.options import Options
from keyclip.transcript import Speech
from keyclip.video.info import Span
from keyclip_classifier.keyframes import clip_seconds
from keyclip_classifier.sequence import VideoSequence
from keyclip_classifier.signals import ramp

_BREATH_S = 0.35
# Where the user wants few or long clips, they run through longer pauses. Videos lie further apart than that.
_PAUSES_KEPT_S = (1.5, 4.5)
# Cosines: sentences on different topics seldom pass the first, and those on one topic mostly pass the second.
_UNRELATED, _SAME_TOPIC = 0.15, 0.45
_REPEATED = 0.9
# The last of the budget would only go to fragments.
_SPARED_SHARE = 0.08
# Comparing is quadratic, and a long talk's topics show in a sample of it.
_MOST_COMPARED = 1000


@dataclass(frozen=True)
class Talk:
    """The sentences of all the videos, on their sequence's timeline."""

    spans_s: Floats
    """Each reaches a little into the pauses around it."""
    meanings: Floats
    substance: Floats
    places: dict[tuple[int, int], int]
    """From a video and the index of a sentence in it."""
    longest_pause_s: float

    @classmethod
    def of(cls, sequence: VideoSequence, speeches: dict[int, Speech], options: Options) -> Self | None:
        heard = {
            index: speeches[index]
            for index in sequence.order
            if index in speeches and speeches[index].transcript.sentences and index not in sequence.repeats
        }
        if not heard:
            return None
        spans_s = [
            _with_breaths(speech, sequence.videos[index]) + sequence.starts_s[index] for index, speech in heard.items()
        ]
        places = [(index, number) for index, speech in heard.items() for number in range(len(speech.substance))]
        return cls(
            np.concatenate(spans_s),
            np.concatenate([speech.meanings for speech in heard.values()]).astype(np.float32),
            np.concatenate([speech.substance for speech in heard.values()]),
            {place: index for index, place in enumerate(places)},
            _PAUSES_KEPT_S[bool(options.max_clips or options.min_clip)],
        )

    def span(self, first: int, last: int | None = None) -> Span:
        return float(self.spans_s[first, 0]), float(self.spans_s[first if last is None else last, 1])

    def spoken(self, seconds: int) -> Mask:
        return np.asarray(self.per_second(np.ones(len(self.spans_s)), seconds) > 0)

    def per_second(self, values: Floats, seconds: int) -> Floats:
        rows = np.zeros(seconds)
        for index, value in enumerate(values):
            during = clip_seconds(self.span(index))
            rows[during] = np.maximum(rows[during], value)
        return rows

    @cached_property
    def _coverage(self) -> Floats:
        """How much of each sentence of a sample is said by each sentence."""
        sample = slice(None, None, math.ceil(len(self.meanings) / _MOST_COMPARED))
        cosines = self.meanings @ self.meanings[sample].T
        shared = 0.7 * ramp(cosines, _UNRELATED, _SAME_TOPIC) + 0.3 * cosines.clip(0)
        # Saying a thing again adds nothing, and a topic that gets twice the words is less than twice as important.
        weights = self.substance[sample] / (cosines[sample] > _REPEATED).sum(axis=1).clip(1)
        coverage: Floats = shared * (weights / np.sqrt(shared[sample] @ weights).clip(1)).astype(np.float32)
        return coverage

    @cached_property
    def centrality(self) -> Floats:
        """From 0 to 1: how much of the talk each sentence stands for."""
        standing: Floats = self._coverage.sum(axis=1) * self.substance
        return standing / float(standing.max(initial=1e-9))

    def widened(self, span: Span) -> Span:
        """With the whole of any sentence that it cuts."""
        cut = self.spans_s[(self.spans_s[:, 1] > span[0] + 1e-3) & (self.spans_s[:, 0] < span[1] - 1e-3)]
        return float(cut.min(initial=span[0])), float(cut.max(initial=span[1]))

    def narrowed(self, span: Span) -> Span:
        """Without any sentence that it cuts."""
        starts_s, ends_s = self.spans_s.T
        start_s = ends_s[(starts_s < span[0]) & (span[0] < ends_s)].max(initial=span[0])
        return float(start_s), float(starts_s[(starts_s < span[1]) & (span[1] < ends_s)].min(initial=span[1]))

    def passage(self, index: int, shortest_s: float) -> range:
        """This sentence, with as many of its close neighbours as it takes to last long enough."""
        first = last = index
        while self.spans_s[last, 1] - self.spans_s[first, 0] < shortest_s:
            if self._follows(last + 1):
                last += 1
            elif self._follows(first):
                first -= 1
            else:
                break
        return range(first, last + 1)

    def choose(self, options: Options, budget_s: float, most_clips: int) -> list[Span]:
        """Take whichever sentence adds most to what is covered, for its length, until none fits.

        Sentences have lengths of their own, so only the clip limits that the user stated apply.
        """
        lengths_s, longest_s = np.diff(self.spans_s)[:, 0], options.max_clip or math.inf
        worth = (self.centrality + 0.02) / np.sqrt(np.maximum(lengths_s, 5))
        covered, taken, clips = np.zeros(self._coverage.shape[1]), set[int](), 0
        queue = [(-math.inf, index) for index in range(len(worth))]
        spared_s = _SPARED_SHARE * budget_s
        while queue and budget_s > spared_s:
            _, index = heapq.heappop(queue)
            gain = (np.maximum(self._coverage[index] - covered, 0).sum() + 0.01) * worth[index]
            # Gains only fall, so one that still leads the older figures of the rest is the best.
            if queue and -gain > queue[0][0]:
                heapq.heappush(queue, (-gain, index))
                continue
            extends = longest_s == math.inf and any(
                self._follows(max(index, one)) for one in {index - 1, index + 1} & taken
            )
            passage = self.passage(index, shortest_s := 0 if extends else options.min_clip or 0)
            added = set(passage) - taken
            joins = {after for one in added for after in (one, one + 1) if self._follows(after)}
            joins = {after for after in joins if all(one in taken or one in added for one in (after - 1, after))}
            cost_s = sum(lengths_s[one] for one in added) + sum(map(self._pause_before_s, joins))
            fits = cost_s <= budget_s and clips + len(added) - len(joins) <= most_clips
            # Between two stated lengths, a clip that had to be split again could fall short of the lower one.
            fits &= not (
                options.min_clip and options.max_clip and (joins - set(passage[1:]) or len(added) < len(passage))
            )
            if added and fits and shortest_s <= np.ptp(self.spans_s[passage]) <= longest_s:
                taken |= added
                # One that would have been a clip too many can now join this one.
                for beside in {passage[0] - 1, passage[-1] + 1} - taken - {-1, len(worth)}:
                    heapq.heappush(queue, (-math.inf, beside))
                budget_s, clips = budget_s - cost_s, clips + len(added) - len(joins)
                covered = np.maximum(covered, self._coverage[passage].max(axis=0))
        return self._merged(sorted(taken), longest_s)[:most_clips]

    def _merged(self, indexes: list[int], longest_s: float) -> list[Span]:
        groups: list[list[int]] = []
        for index in indexes:
            runs_on = groups and groups[-1][1] == index - 1 and self._follows(index)
            if runs_on and self.spans_s[index, 1] - self.spans_s[groups[-1][0], 0] <= longest_s:
                groups[-1][1] = index
            else:
                groups.append([index, index])
        return [self.span(first, last) for first, last in groups]

    def _pause_before_s(self, index: int) -> float:
        return float(self.spans_s[index, 0] - self.spans_s[index - 1, 1])

    def _follows(self, index: int) -> bool:
        """Whether this sentence comes soon after another."""
        return 0 < index < len(self.spans_s) and self._pause_before_s(index) <= self.longest_pause_s


def _with_breaths(speech: Speech, features: Features) -> Floats:
    starts_s, ends_s = np.array([(one.start_s, one.end_s) for one in speech.transcript.sentences]).T
    borders_s = np.array([0, *(ends_s[:-1] + starts_s[1:]) / 2, features.video.duration_s])
    # A breath stops at a cut, or it would show a sliver of another shot.
    before_s, after_s = features.cuts_s.T
    shot_starts_s = np.append(0, after_s)[np.searchsorted(before_s, starts_s)].clip(max=starts_s)
    shot_ends_s = np.append(before_s, np.inf)[np.searchsorted(after_s, ends_s, side="right")].clip(min=ends_s)
    firsts_s = np.max([starts_s - _BREATH_S, borders_s[:-1], shot_starts_s], axis=0)
    lasts_s = np.min([ends_s + _BREATH_S, borders_s[1:], shot_ends_s], axis=0)
    return np.column_stack([firsts_s, lasts_s]).round(3)
