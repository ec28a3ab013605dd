"""Runs fitted classifiers from plain arrays, so that a model outlives the library version that trained it."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.special import expit

from keyclip.arrays import Arrays, Floats

Predictor = Literal["forest", "boosted_trees", "linear", "gaussian", "neighbours"]

_BLOCK_ROWS = 1024


def predict(predictor: Predictor, arrays: Arrays, rows: Floats) -> Floats:
    blocks = (rows[start : start + _BLOCK_ROWS] for start in range(0, len(rows), _BLOCK_ROWS))
    return np.concatenate([_PREDICTORS[predictor](arrays, block) for block in blocks]).astype(np.float64)


def _leaves(arrays: Arrays, rows: Floats) -> Floats:
    """Rows x trees. All trees share one list of nodes, in which a child follows its parent and a leaf is its own."""
    nodes = np.tile(arrays["roots"], (len(rows), 1))
    row_index = np.arange(len(rows))[:, None]
    while True:
        goes_left = rows[row_index, arrays["column"][nodes]] <= arrays["threshold"][nodes]
        following = np.where(goes_left, arrays["left"][nodes], arrays["right"][nodes])
        if (following <= nodes).all():
            values: Floats = arrays["value"][nodes]
            return values
        nodes = np.maximum(following, nodes)


def _gaussian(arrays: Arrays, rows: Floats) -> Floats:
    squares = (rows[:, None] - arrays["means"]) ** 2 / arrays["variances"]
    log_likelihood = arrays["log_priors"] - (squares + np.log(arrays["variances"])).sum(axis=2) / 2
    probability: Floats = expit(log_likelihood[:, 1] - log_likelihood[:, 0])
    return probability


def _neighbours(arrays: Arrays, rows: Floats) -> Floats:
    known, count = arrays["rows"], int(arrays["count"])
    nearest = np.argpartition((known**2).sum(axis=1) - 2 * rows @ known.T, count - 1, axis=1)[:, :count]
    share: Floats = arrays["labels"][nearest].mean(axis=1)
    return share


_PREDICTORS: dict[Predictor, Callable[[Arrays, Floats], Floats]] = {
    "forest": lambda arrays, rows: _leaves(arrays, rows).mean(axis=1),
    "boosted_trees": lambda arrays, rows: expit(_leaves(arrays, rows).sum(axis=1)),
    "linear": lambda arrays, rows: expit(rows @ arrays["weights"] + arrays["bias"]),
    "gaussian": _gaussian,
    "neighbours": _neighbours,
}
