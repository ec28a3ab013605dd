"""The named columns that a model can score from: the paper's 224, and those derived from a video's features."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from keyclip import columns
from keyclip.arrays import Floats, unit_rows
from keyclip.features import Features

_CONTEXT_S = 1.5
_WIDE_CONTEXT_S = 6

APPEAL = ["appeal", "appeal_wide", "appeal_standardised"]
"""How much the embedding resembles those of seconds that the training labels favour."""
RELATIVE = [
    f"relative_{name}"
    for name in (
        *("typicality", "novelty", "change", "flow", "flow_spread", "sharpness", "contrast", "shot_length"),
        *("faces", "face_size", "people", "people_area", "objects", "position"),
    )
]
"""Differences from the video's own mean, because people rate a moment against the rest of its video."""
KNOWN = [*columns.ALL, *RELATIVE, *APPEAL]


def smooth(values: Floats, sigma_s: float) -> Floats:
    smoothed: Floats = gaussian_filter1d(values, sigma_s, axis=0) if sigma_s else values
    return smoothed


def standardise(values: Floats) -> Floats:
    standardised: Floats = (values - values.mean()) / (values.std() + 1e-6)
    return standardised


def relative_embedding(features: Features) -> Floats:
    """The direction in which each moment differs from its video's usual look."""
    embedding = features.embedding.astype(np.float32)
    difference = smooth(embedding - embedding.mean(axis=0), _CONTEXT_S)
    # The floor keeps a picture that hardly changes from having its noise blown up.
    relative: Floats = difference / np.maximum(np.linalg.norm(difference, axis=1, keepdims=True), 0.2)
    return relative


def appeal_columns(appeal: Floats) -> dict[str, Floats]:
    standardised = (appeal - appeal.mean()) / (appeal.std() + 0.02)
    return dict(zip(APPEAL, (appeal, smooth(appeal, _WIDE_CONTEXT_S / 2), standardised), strict=True))


def measured_columns(features: Features) -> dict[str, Floats]:
    """Every column that needs no training."""
    embedding, column = features.embedding.astype(np.float32), features.column
    seconds = len(embedding)
    near, wide = (unit_rows(smooth(embedding, sigma_s)) for sigma_s in (1, _WIDE_CONTEXT_S))
    things = sum((column(f"{category}_num") for category in columns.OBJECT_CATEGORIES[1:]), np.zeros(seconds))
    signals = [
        embedding @ unit_rows(embedding.mean(axis=0)),
        1 - np.einsum("ij,ij->i", near, wide),
        np.log1p(features.change),
        np.log(column("mag_mean") + 1e-3),
        np.log(column("mag_std") + 1e-3),
        features.sharpness,
        features.contrast,
        np.log(column("shot_durations") + 0.1),
        column("frontal_faces_num"),
        np.sqrt(column("fronatl_faces_ratio")),
        np.log1p(column("person_num")),
        column("person_area_ratio"),
        np.log1p(things),
        (np.arange(seconds) + 0.5) / seconds,
    ]
    relative = {
        name: smooth(values - values.mean(), _CONTEXT_S) for name, values in zip(RELATIVE, signals, strict=True)
    }
    return dict(zip(columns.ALL, features.matrix.T, strict=True)) | relative


def as_matrix(table: dict[str, Floats], names: Sequence[str]) -> Floats:
    return np.stack([table[name] for name in names], axis=1, dtype=np.float32)
