"""Spreads what a query matched, the captions of sampled frames and kinds of object, over the seconds that show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, Ints, unit_rows
from keyclip.schemas.match import Match
from keyclip.schemas.picture import Picture
from keyclip_classifier.embedding_similarity import cosines
from keyclip_classifier.selection.clip_spans import Videos

_NO_FRAME = -1


@dataclass(frozen=True)
class RelevanceTuning:
    """Which seconds a match speaks for.

    Attributes:
        least_cosine: A second that is less like its nearest sampled frame does not share that frame's caption.
        sure_confidence: What the detector needs where no caption matches.
        agreement_bonus: Where a caption and an object both match, the weaker adds this share of its strength.
    """

    least_cosine: float = 0.55
    sure_confidence: float = 0.95
    agreement_bonus: float = 0.25


TUNING = RelevanceTuning()


class Relevance(NamedTuple):
    """For each second of one video."""

    strength: Floats
    match: Ints
    """The index of its best match."""


def visual_relevance(
    videos: Videos, sampled_frames: Sequence[Picture], matches: Sequence[Match]
) -> dict[int, Relevance]:
    """By video. A match counts in every video that shows the same thing."""
    has_picture = np.concatenate([video.has_picture for video in videos.values()])
    nearest = _nearest_frames(videos, sampled_frames)
    # The detector is often sure and wrong. Alone, it counts only where a caption could not have seen the thing.
    caption_matches = any(match.kind == "picture" for match in matches)
    unseen = (nearest == _NO_FRAME) | np.concatenate([video.heuristics.active for video in videos.values()])

    def presence(match: Match) -> Floats:
        if match.kind == "picture":
            return np.asarray(nearest == sampled_frames.index(Picture(match.video, match.index)), float)
        confidence = np.concatenate([video.features.objects[:, match.index] for video in videos.values()], dtype=float)
        return np.asarray(confidence**2 * (caption_matches | (unseen & (confidence >= TUNING.sure_confidence))))

    # A row for captions and one for objects.
    strengths, best = np.zeros((2, len(nearest))), np.zeros((2, len(nearest)), int)
    for number, match in _visual_matches(matches):
        row, strength = int(match.kind == "object"), match.strength * presence(match) * has_picture
        best[row, strength > strengths[row]] = number
        strengths[row] = np.maximum(strengths[row], strength)
    combined = (strengths.max(axis=0) + TUNING.agreement_bonus * strengths.min(axis=0)).clip(max=1)
    borders = np.cumsum([len(video.scores) for video in videos.values()])[:-1]
    by_video = map(Relevance, np.split(combined, borders), np.split(np.choose(strengths.argmax(axis=0), best), borders))
    return dict(zip(videos, by_video, strict=True))


def _visual_matches(matches: Sequence[Match]) -> list[tuple[int, Match]]:
    """With their indexes. A kind of object is matched in each video that has it, but needs spreading only once."""
    distinct: dict[tuple[int | None, int, float], tuple[int, Match]] = {}
    for number, match in enumerate(matches):
        if match.kind != "sentence":
            video = match.video if match.kind == "picture" else None
            distinct.setdefault((video, match.index, match.strength), (number, match))
    return list(distinct.values())


def _nearest_frames(videos: Videos, sampled_frames: Sequence[Picture]) -> Ints:
    """For each second of each video in turn, the index of the sampled frame that stands for it."""
    if not sampled_frames:
        return np.full(sum(len(video.scores) for video in videos.values()), _NO_FRAME)
    embeddings = [videos[index].features.embedding[time_ms // 1000] for index, time_ms in sampled_frames]
    frames = unit_rows(np.array(embeddings))
    similarity = np.concatenate([cosines(video.features.embedding, frames) for video in videos.values()])
    return np.where(similarity.max(axis=1) >= TUNING.least_cosine, similarity.argmax(axis=1), _NO_FRAME)
