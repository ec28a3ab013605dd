"""Turns what a query matched into clips, the best match first."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, unit_rows
from keyclip.job import JobRecord, Match, Picture
from keyclip.options import Options
from keyclip.video.info import Span
from keyclip_classifier.keyframes import clip_seconds
from keyclip_classifier.scoring import Scored
from keyclip_classifier.selection import select_clips
from keyclip_classifier.sequence import VideoSequence
from keyclip_classifier.talk import Talk

# A second that is less like its nearest surveyed picture than this cosine does not share its caption.
_LEAST_LIKENESS = 0.55
_SURE_CONFIDENCE = 0.95
_AGREEMENT_BONUS = 0.25
_SHORTEST_FURTHER_CLIP_S = 2


class Found(NamedTuple):
    strength: float
    span: Span
    text: str
    """What it was that matched."""


def _said(job: JobRecord, talk: Talk) -> Iterator[Found]:
    for match in job.matches:
        if match.kind == "sentence" and (place := talk.places.get((match.video, match.index))) is not None:
            passage = talk.passage(place, job.options.min_clip or 0)
            yield Found(match.strength, talk.span(passage[0], passage[-1]), match.text)


class Search:
    def __init__(self, job: JobRecord, sequence: VideoSequence, scored: Scored, talk: Talk | None) -> None:
        self._sequence, self._scored, self._talk = sequence, scored, talk
        self._surveyed = job.surveyed
        self._said = list(_said(job, talk)) if talk else []
        self._seen = [match for match in job.matches if match.kind != "sentence"]
        nearest, usable = (
            self._nearest_surveyed(),
            sequence.is_footage & ~scored.features.damaged & ~scored.signals.blank,
        )
        # Of the captions and of the objects: the strength of each second's best match, and which match that is.
        strengths, self._best = np.zeros((2, len(usable))), np.zeros((2, len(usable)), int)
        for number, match in enumerate(self._seen):
            row, strength = int(match.kind == "object"), match.strength * self._presence(match, nearest) * usable
            self._best[row, strength > strengths[row]] = number
            strengths[row] = np.maximum(strengths[row], strength)
        self._best = np.choose(strengths.argmax(axis=0), self._best)
        self._relevance: Floats = (strengths.max(axis=0) + _AGREEMENT_BONUS * strengths.min(axis=0)).clip(max=1)

    @property
    def scored(self) -> Scored:
        """Scores that follow the query. The general ones only part equal matches."""
        relevance = self._relevance.copy()
        for found in self._said:
            during = clip_seconds(found.span)
            relevance[during] = np.maximum(relevance[during], found.strength)
        return replace(self._scored, scores=0.95 * relevance + 0.05 * self._scored.scores)

    def clips(self, options: Options, budget_s: float) -> list[Found]:
        sights = self._events() if options.preset == "events" else self._sights(options, budget_s)
        if talk := self._talk:
            sights = (found._replace(span=talk.widened(found.span)) for found in sights)
        kept: list[Found] = []
        for found in sorted([*sights, *self._said], key=lambda found: -found.strength):
            start_s, end_s = found.span
            overlaps = any(start_s < other.span[1] and other.span[0] < end_s for other in kept)
            if not kept or (end_s - start_s <= min(budget_s, options.max_clip or math.inf) + 1e-6 and not overlaps):
                kept.append(found)
                budget_s -= end_s - start_s
        return kept[: options.max_clips]

    def _nearest_surveyed(self) -> Floats:
        """For each second, the index of the surveyed picture that stands for it, or -1."""
        looks = unit_rows(self._scored.features.embedding)
        if not self._surveyed:
            return np.full(len(looks), -1.0)
        seconds = [self._sequence.starts_s[video] + time_ms // 1000 for video, time_ms in self._surveyed]
        cosines = looks @ looks[seconds].T
        return np.where(cosines.max(axis=1) >= _LEAST_LIKENESS, cosines.argmax(axis=1), -1.0)

    def _presence(self, match: Match, nearest: Floats) -> Floats:
        if match.kind == "object":
            confidence = self._scored.features.objects[:, match.index].astype(float)
            if any(other.kind == "picture" for other in self._seen):
                return np.asarray(confidence**2)
            # The detector is often sure and wrong. Alone, it counts only where a caption could not have seen the thing.
            unseen = (nearest < 0) | self._scored.signals.active
            return np.asarray(confidence**2 * (unseen & (confidence >= _SURE_CONFIDENCE)))
        return np.asarray(nearest == self._surveyed.index(Picture(match.video, match.index)), float)

    def _found(self, span: Span) -> Found:
        seconds = clip_seconds(span)
        second = seconds.start + int(self._relevance[seconds].argmax())
        return Found(float(self._relevance[second]), span, self._seen[self._best[second]].text)

    def _events(self) -> Iterator[Found]:
        spans = select_clips(self._scored, Options(preset="events")).spans
        return (self._found(span) for span in spans if self._relevance[clip_seconds(span)].any())

    def _sights(self, options: Options, budget_s: float) -> Iterator[Found]:
        """Grow a clip around the best second that is left, within its shot and its match, and so on."""
        features = self._scored.features
        shots = np.searchsorted(features.cuts_s[:, 1], features.picture_s, side="right")
        shot_starts_s, shot_ends_s = [0, *features.cuts_s[:, 1]], [*features.cuts_s[:, 0], features.video.duration_s]
        merit = np.where(self._relevance > 0, self._relevance + 0.1 * self._scored.scores, 0)
        longest_s = min(options.clip_range_s[1] if budget_s < math.inf else options.max_clip or math.inf, budget_s)
        found_s = 0.0
        while found_s < 2 * budget_s and merit[peak := int(merit.argmax())] > 0:
            start, end, least = peak, peak + 1, 0.7 * merit[peak]
            while end - start + 1 <= longest_s:
                beside = [at for at in (start - 1, end) if 0 <= at < len(merit) and shots[at] == shots[peak]]
                if not beside or merit[best := max(beside, key=merit.__getitem__)] < least:
                    break
                start, end = min(start, best), max(end, best + 1)
            merit[start:end] = 0
            first_s, last_s = self._sequence.bounds_s(peak)
            span = max(start, shot_starts_s[shots[peak]]), min(end, shot_ends_s[shots[peak]], last_s)
            if span[1] - span[0] < (options.min_clip or 0.2):
                start_s = max(min(span[0], last_s - (options.min_clip or 1)), first_s)
                span = start_s, min(start_s + (options.min_clip or 1), last_s)
            if not found_s or span[1] - span[0] >= min(_SHORTEST_FURTHER_CLIP_S, longest_s, last_s - first_s - 0.5):
                yield self._found(span)._replace(strength=float(self._relevance[peak]))
                found_s += span[1] - span[0]
