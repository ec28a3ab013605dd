"""Spreads a query's matches in the picture over the seconds that show them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, Ints
from keyclip.schemas.match import Match
from keyclip_classifier.selection.clip_spans import Videos
from keyclip_classifier.time_series import seconds_of


class Relevance(NamedTuple):
    """For each second of one video."""

    strength: Floats
    match: Ints
    """The index of its best match."""


def visual_relevance(videos: Videos, matches: Sequence[Match]) -> dict[int, Relevance]:
    """By video."""
    relevance = {
        index: Relevance(np.zeros(len(video.scores)), np.zeros(len(video.scores), int))
        for index, video in videos.items()
    }
    for number, match in sorted(enumerate(matches), key=lambda numbered: numbered[1].score):
        if match.kind != "said" and match.video in videos:
            seconds = seconds_of((match.start_s, match.end_s))
            relevance[match.video].strength[seconds] = match.score
            relevance[match.video].match[seconds] = number
    return relevance
