"""The named columns that a model can score from: the paper's 224, and those derived from a video's features.

Derived columns compare a second with the mean of all the videos given, so that those are scored against each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats, unit_rows
from keyclip.schemas import feature_columns
from keyclip.schemas.features import Features
from keyclip_classifier.embedding_similarity import map_blocks
from keyclip_classifier.scoring.probe import ProbeInput, mean_embedding
from keyclip_classifier.time_series import smooth, standardise_together

Table = dict[str, Floats]
"""One video's columns, by name."""

PROBE = ["appeal", "appeal_wide", "appeal_standardised", "appeal_feedback"]
"""The probe score, by the names that model files store: a linear probe's estimate of the rating from the embedding."""
RELATIVE = [
    f"relative_{name}"
    for name in (
        *("typicality", "novelty", "change", "flow", "flow_spread", "sharpness", "contrast", "shot_length"),
        *("faces", "face_size", "people", "people_area", "objects", "position", "nearness_to_ends"),
    )
]
"""Differences from the mean, because people rate a moment against the rest of its video."""
KNOWN = [*feature_columns.ALL, *RELATIVE, *PROBE]


@dataclass(frozen=True)
class ColumnDefinitions:
    """The numbers behind the derived columns. Stored models were trained with these, so they must not change.

    Attributes:
        context_s: The sigma by which a relative column is smoothed.
        novelty_contexts_s: Novelty is the distance between the embeddings smoothed by these two sigmas.
        wide_probe_context_s: The sigma of the probe score's wide column.
        least_probe_deviation: A floor for standardising the probe score, so that noise is not blown up.
        least_flow: Added to optical flow before its logarithm is taken.
        least_shot_s: Likewise for the length of a shot.
        ends_s: The time over which nearness to the start or the end falls off.
        edited_cuts: With this many cuts, it counts in full. Only an editor makes a video's ends special.
    """

    context_s: float = 1.5
    novelty_contexts_s: tuple[int, int] = (1, 6)
    wide_probe_context_s: float = 3
    least_probe_deviation: float = 0.02
    least_flow: float = 1e-3
    least_shot_s: float = 0.1
    ends_s: float = 10
    edited_cuts: int = 3


DEFINITIONS = ColumnDefinitions()
# SciPy's Gaussian filter reaches four sigmas.
_REACH_S = 4 * max(DEFINITIONS.novelty_contexts_s)


def measured_columns(videos: Sequence[Features]) -> list[Table]:
    """Every column that needs no training."""
    usual = unit_rows(mean_embedding(videos))
    absolute = [_absolute_columns(features, usual) for features in videos]
    means = {name: np.concatenate([table[name] for table in absolute]).mean() for name in RELATIVE}
    return [
        dict(zip(feature_columns.ALL, features.matrix.T, strict=True))
        | {name: smooth(table[name] - means[name], DEFINITIONS.context_s) for name in RELATIVE}
        for features, table in zip(videos, absolute, strict=True)
    ]


def probe_columns(videos: Sequence[Features], by_video: Sequence[Floats]) -> list[Table]:
    """From each video's probe scores."""
    standardised = standardise_together(by_video, DEFINITIONS.least_probe_deviation)
    wide = [smooth(scores, DEFINITIONS.wide_probe_context_s) for scores in by_video]
    columns = zip(by_video, wide, standardised, _feedback(videos, standardised), strict=True)
    return [dict(zip(PROBE, own, strict=True)) for own in columns]


def _feedback(videos: Sequence[Features], standardised: Sequence[Floats]) -> list[Floats]:
    """Pseudo-relevance feedback: how much a second looks like those that the probe prefers in these very videos."""
    pairs = zip(standardised, videos, strict=True)
    total = np.sum([np.einsum("i,ij->j", scores, features.embedding) for scores, features in pairs], axis=0)
    preferred = (total / sum(map(len, standardised))).astype(np.float32)
    return standardise_together(ProbeInput().scores(videos, preferred), DEFINITIONS.least_probe_deviation)


def as_matrix(table: Table, names: Sequence[str]) -> Floats:
    return np.stack([table[name] for name in names], axis=1, dtype=np.float32)


def _novelty(embedding: Floats) -> Floats:
    near, wide = (unit_rows(smooth(embedding, sigma_s)) for sigma_s in DEFINITIONS.novelty_contexts_s)
    novelty: Floats = 1 - np.einsum("ij,ij->i", near, wide)
    return novelty


def _absolute_columns(features: Features, usual_embedding: Floats) -> Table:
    """The relative columns, before their means are taken off."""
    column, seconds = features.column, len(features.embedding)
    things = sum((column(f"{category}_num") for category in feature_columns.OBJECT_CATEGORIES[1:]), np.zeros(seconds))
    to_ends_s = np.minimum(np.arange(seconds), np.arange(seconds)[::-1])
    values = [
        map_blocks(lambda block: block @ usual_embedding, features.embedding),
        map_blocks(_novelty, features.embedding, _REACH_S),
        np.log1p(features.change),
        np.log(column("mag_mean") + DEFINITIONS.least_flow),
        np.log(column("mag_std") + DEFINITIONS.least_flow),
        features.sharpness,
        features.contrast,
        np.log(column("shot_durations") + DEFINITIONS.least_shot_s),
        column("frontal_faces_num"),
        np.sqrt(column("fronatl_faces_ratio")),
        np.log1p(column("person_num")),
        column("person_area_ratio"),
        np.log1p(things),
        (np.arange(seconds) + 0.5) / seconds,
        np.exp(-to_ends_s / DEFINITIONS.ends_s) * min(len(features.cuts_s) / DEFINITIONS.edited_cuts, 1),
    ]
    return dict(zip(RELATIVE, values, strict=True))
