"""Finds the seconds that no clip should hold: the damaged, the blank and the badly blurred."""

from keyclip.arrays import Mask
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.clip_spans import Videos

_USABLE_QUALITY = 0.35


def unusable_seconds(videos: Videos) -> dict[int, Mask]:
    """By the strictest standard that leaves any second of any video: a good picture, any picture, or sound alone."""
    for flawed in (_poor_picture, _no_picture, _no_picture_or_sound):
        unusable = {index: video.features.damaged | flawed(video) for index, video in videos.items()}
        if not all(mask.all() for mask in unusable.values()):
            break
    return unusable


def _poor_picture(video: ScoredVideo) -> Mask:
    return video.heuristics.blank | (video.adjusted & (video.heuristics.quality < _USABLE_QUALITY))


def _no_picture(video: ScoredVideo) -> Mask:
    return video.heuristics.blank


def _no_picture_or_sound(video: ScoredVideo) -> Mask:
    return video.heuristics.blank & ~video.heuristics.has_sound & ~video.heuristics.has_burst
