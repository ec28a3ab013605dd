"""Turns a video's labels into a rating of each second by each rater."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from keyclip.arrays import Floats, Mask
from keyclip.schemas.label_file_reader import Label, label_error

_SHARE_OF_PEAK_VOTE = 0.6
# Labels made in a player overrun the end by a little.
_END_SLACK_S = 2


@dataclass(frozen=True)
class Ratings:
    by_rater: Floats
    """Raters x seconds."""
    scored: bool
    """False where raters only marked stretches, so that ratings are votes."""

    @property
    def mean(self) -> Floats:
        mean: Floats = self.by_rater.mean(axis=0)
        return mean

    @property
    def informative(self) -> Mask:
        """The top quarter of scores. For votes, the paper's rule: 60% of the most that any second got."""
        if not self.scored:
            return np.asarray((self.mean >= _SHARE_OF_PEAK_VOTE * self.mean.max()) & (self.mean > 0))
        return np.asarray((self.mean >= np.quantile(self.mean, 0.75)) & (self.mean > self.mean.min()))


class Rated(Protocol):
    """A video or a transcript."""

    @property
    def name(self) -> str: ...
    @property
    def ratings(self) -> Ratings: ...


def rate_seconds(path: Path, labels: list[Label], seconds: int, labelled: str = "video") -> Ratings:
    """A second takes the score of the label that covers its middle. Unlabelled ones rank below all others."""
    scores = [label.score for label in labels if label.score is not None]
    raters = {name: index for index, name in enumerate(sorted({label.rater for label in labels}))}
    by_rater = np.full((max(len(raters), 1), seconds), min([0.0, *scores]))
    previous: dict[str, Label] = {}
    for label in sorted(labels, key=lambda label: (label.start_s, label.end_s)):
        if label.end_s > seconds + _END_SLACK_S:
            cause = (
                f"it ends at {label.end_s:g} s, but the {labelled} lasts {seconds} s. Times are seconds or [h:]m:ss."
            )
            raise label_error(path, label.row, cause)
        other = previous.get(label.rater)
        if other and other.score != label.score and other.end_s - label.start_s >= 0.5:
            cause = f"it overlaps row {other.row} with another score. If two people rated, add a `rater` column."
            raise label_error(path, label.row, cause)
        previous[label.rater] = max(label, other or label, key=lambda label: label.end_s)
        first, end = math.ceil(label.start_s - 0.5), math.ceil(label.end_s - 0.5)
        if first == end:
            first = math.floor((label.start_s + label.end_s) / 2)
        by_rater[raters[label.rater], first : max(end, first + 1)] = 1 if label.score is None else label.score
    return Ratings(by_rater, scored=bool(scores))
