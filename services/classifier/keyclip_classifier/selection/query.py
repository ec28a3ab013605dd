"""The strategy for a query: clips of what it matched, the best match first."""

import math
from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.features import Features
from keyclip.schemas.match import Match
from keyclip.text_cleaning import one_line
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.budget_filler import EPSILON_S, Budget, BudgetFiller, Cost
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Videos
from keyclip_classifier.selection.events import choose_events, unpadded_events
from keyclip_classifier.selection.query_relevance import Relevance, visual_relevance
from keyclip_classifier.selection.sentence_timeline import SentenceTimeline
from keyclip_classifier.time_series import seconds_of, shot_at


@dataclass(frozen=True)
class QueryTuning:
    """How a match becomes a clip.

    Attributes:
        reported_score_share: The part of the general score in a second's reported one. It only parts equal matches.
        score_weight: The weight of the general score, beside relevance, in placing a clip.
        least_share_of_peak: A clip grows into seconds that have this share of its best second's merit.
        shortest_clip_s: A clip that its shot leaves shorter than this is lengthened to a second.
        shortest_further_clip_s: Any match but the best must last this long.
        whole_video_slack_s: Or else it must last its whole video, to within this.
        offered_lengths: How many times the length asked for is offered to the budget filler.
    """

    reported_score_share: float = 0.05
    score_weight: float = 0.1
    least_share_of_peak: float = 0.7
    shortest_clip_s: float = 0.2
    shortest_further_clip_s: float = 2
    whole_video_slack_s: float = 0.5
    offered_lengths: float = 2


TUNING = QueryTuning()


class Hit(NamedTuple):
    strength: float
    span: ClipSpan
    text: str
    """The words that matched. A picture has none."""


def choose_by_query(
    videos: Videos,
    timeline: SentenceTimeline,
    limits: ClipLimits,
    matches: Sequence[Match],
    *,
    whole_events: bool,
) -> tuple[list[Hit], dict[int, ScoredVideo]]:
    """The clips, and the videos with scores that follow the query."""
    relevance = visual_relevance(videos, matches)
    found = _matching_events(videos, relevance) if whole_events else _matching_stretches(videos, relevance, limits)
    seen = [
        Hit(strength, timeline.widened(span), _best_text(relevance[span.video], span, matches))
        for strength, span in found
    ]
    said = list(_matching_sentences(timeline, matches, limits))
    candidates = _HitCandidates([*seen, *said], limits)
    filler = BudgetFiller(candidates, Budget(limits.total_s, limits.max_clips or math.inf))
    filler.take_best(even_if_too_long=True)
    filler.fill()
    return candidates.taken, _rescored(videos, relevance, said)


class _HitCandidates:
    def __init__(self, hits: Sequence[Hit], limits: ClipLimits) -> None:
        self._hits, self._longest_s = hits, limits.stated_longest_s or math.inf
        self._sorted_spans: list[ClipSpan] = []
        self.taken: list[Hit] = []

    def __len__(self) -> int:
        return len(self._hits)

    def value(self, index: int) -> float:
        return self._hits[index].strength

    def cost(self, index: int) -> Cost | None:
        span = self._hits[index].span
        place = bisect_left(self._sorted_spans, span)
        overlaps = any(
            other.video == span.video and span.start_s < other.end_s and other.start_s < span.end_s
            for other in self._sorted_spans[max(place - 1, 0) : place + 1]
        )
        is_too_long = span.length_s > self._longest_s + EPSILON_S
        return None if self.taken and (overlaps or is_too_long) else Cost(span.length_s)

    def take(self, index: int) -> list[int]:
        self.taken.append(self._hits[index])
        insort(self._sorted_spans, self._hits[index].span)
        return []


def _matching_sentences(timeline: SentenceTimeline, matches: Sequence[Match], limits: ClipLimits) -> Iterator[Hit]:
    for match in matches:
        if match.kind == "said" and match.video in timeline.first_numbers:
            passage = timeline.heard(ClipSpan(match.video, match.start_s, match.end_s), limits)
            yield Hit(match.score, timeline.span_of(passage), match.text)


def _matching_events(videos: Videos, relevance: Mapping[int, Relevance]) -> Iterator[tuple[float, ClipSpan]]:
    happening_seconds = {index: unpadded_events(video) for index, video in videos.items()}
    for span in choose_events(videos).spans:
        # What only its padding shows is not part of an event.
        own = seconds_of(span.times_s)
        happening = happening_seconds[span.video][own]
        if strength := float(relevance[span.video].strength[own][happening].max(initial=0)):
            yield strength, span


def _matching_stretches(
    videos: Videos, relevance: Mapping[int, Relevance], limits: ClipLimits
) -> Iterator[tuple[float, ClipSpan]]:
    """Grow a clip around the best second that is left, within its shot and its match, and so on."""
    merits = {}
    for index, video in videos.items():
        strength = relevance[index].strength
        merits[index] = np.where(strength > 0, strength + TUNING.score_weight * video.scores, 0)
    peaks = sorted(
        (-float(merit[second]), index, int(second)) for index, merit in merits.items() for second in merit.nonzero()[0]
    )
    longest_s = min(limits.longest_s, limits.total_s) if limits.is_bounded else limits.stated_longest_s or math.inf
    offered_s = 0.0
    for _, index, peak in peaks:
        if offered_s >= TUNING.offered_lengths * limits.total_s:
            return
        if not merits[index][peak]:
            continue
        features = videos[index].features
        start, end = _grown(merits[index], peak, features, longest_s)
        merits[index][start:end] = 0
        span = _within_shot(ClipSpan(index, start, end), peak, features, limits.stated_shortest_s)
        whole_video_s = features.video.duration_s - TUNING.whole_video_slack_s
        if not offered_s or span.length_s >= min(TUNING.shortest_further_clip_s, longest_s, whole_video_s):
            yield float(relevance[index].strength[peak]), span
            offered_s += span.length_s


def _grown(merit: Floats, peak: int, features: Features, longest_s: float) -> tuple[int, int]:
    start, end, shot = peak, peak + 1, _shot_of(peak, features)
    while end - start + 1 <= longest_s:
        beside = [
            second for second in (start - 1, end) if 0 <= second < len(merit) and _shot_of(second, features) == shot
        ]
        best = max(beside, key=lambda second: merit[second], default=None)
        if best is None or merit[best] < TUNING.least_share_of_peak * merit[peak]:
            break
        start, end = min(start, best), max(end, best + 1)
    return start, end


def _within_shot(span: ClipSpan, peak: int, features: Features, stated_shortest_s: int | None) -> ClipSpan:
    """Cut back to the shot of its best second, unless that leaves too little."""
    shot, cuts_s, duration_s = _shot_of(peak, features), features.cuts_s, features.video.duration_s
    start_s = max(span.start_s, float(cuts_s[shot - 1, 1]) if shot else 0)
    end_s = min(span.end_s, float(cuts_s[shot, 0]) if shot < len(cuts_s) else duration_s)
    if end_s - start_s < (stated_shortest_s or TUNING.shortest_clip_s):
        length_s = stated_shortest_s or 1
        start_s = max(min(start_s, duration_s - length_s), 0)
        end_s = min(start_s + length_s, duration_s)
    return ClipSpan(span.video, start_s, end_s)


def _shot_of(second: int, features: Features) -> int:
    return shot_at(features.cuts_s, features.picture_s[second])


def _best_text(relevance: Relevance, span: ClipSpan, matches: Sequence[Match]) -> str:
    seconds = seconds_of(span.times_s)
    best = matches[int(relevance.match[seconds][relevance.strength[seconds].argmax()])]
    return one_line(best.text) if best.kind == "text" else ""


def _rescored(videos: Videos, relevance: Mapping[int, Relevance], said: Sequence[Hit]) -> dict[int, ScoredVideo]:
    strengths = {index: relevance[index].strength.copy() for index in videos}
    for hit in said:
        during = strengths[hit.span.video][seconds_of(hit.span.times_s)]
        np.maximum(during, hit.strength, out=during)
    share = TUNING.reported_score_share
    return {
        index: replace(video, scores=(1 - share) * strengths[index] + share * video.scores)
        for index, video in videos.items()
    }
