"""The paper's six classifiers and the default forest: how each is fitted, and reduced to plain arrays."""

import json
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from imblearn.ensemble import BalancedRandomForestClassifier
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost.sklearn import XGBClassifier

from keyclip.arrays import Arrays
from keyclip_classifier.scoring.predictors import Predictor

DEFAULT_CLASSIFIER = "forest"


@dataclass(frozen=True)
class Classifier:
    title: str
    make: Callable[..., Any]
    grid: dict[str, list[Any]]
    predictor: Predictor
    to_arrays: Callable[[Any], Arrays]
    graded: bool = False
    """Learns from the ratings themselves, not from their split into two classes."""


def _pack_trees(trees: Iterable[tuple[Any, Any, Any, Any, Any]]) -> Arrays:
    """From each tree's left and right children (-1 at a leaf), columns, thresholds and values."""
    parts: dict[str, list[Any]] = {name: [] for name in ("roots", "left", "right", "column", "threshold", "value")}
    offset = 0
    for left, right, column, threshold, value in trees:
        is_leaf, own = np.asarray(left) < 0, np.arange(len(left))
        parts["roots"].append(np.array([offset], np.int32))
        parts["left"].append((np.where(is_leaf, own, left) + offset).astype(np.int32))
        parts["right"].append((np.where(is_leaf, own, right) + offset).astype(np.int32))
        parts["column"].append(np.where(is_leaf, 0, column).astype(np.int16))
        parts["threshold"].append(np.asarray(threshold))
        parts["value"].append(np.asarray(value, np.float32))
        offset += len(left)
    return {name: np.concatenate(arrays) for name, arrays in parts.items()}


def _sklearn_trees(fitted: Any) -> Arrays:
    trees = [estimator.tree_ for estimator in getattr(fitted, "estimators_", [fitted])]
    return _pack_trees(
        (tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.value[:, 0, -1]) for tree in trees
    )


def xgboost_trees(fitted: Any) -> Arrays:
    stored = json.loads(fitted.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    return _pack_trees(
        (
            tree["left_children"],
            tree["right_children"],
            tree["split_indices"],
            # XGBoost goes left below a threshold, where scikit-learn goes left up to it.
            np.nextafter(np.array(tree["split_conditions"], np.float32), np.float32(-np.inf)),
            tree["split_conditions"],
        )
        for tree in stored
    )


class KeepsWarningFilters:
    """A forest's threads each reset the warning filters. If they leave them empty, every later tree warns of that."""

    def fit(self, *arguments: Any, **named: Any) -> Any:
        with warnings.catch_warnings():
            return super().fit(*arguments, **named)  # type: ignore[misc]


class _ExtraTrees(KeepsWarningFilters, ExtraTreesRegressor): ...  # type: ignore[misc]


class _BalancedForest(KeepsWarningFilters, BalancedRandomForestClassifier): ...  # type: ignore[misc]


class _Neighbours(KNeighborsClassifier):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Any:
        self.n_neighbors: int = min(self.n_neighbors, len(X))
        self.arrays = {"rows": X, "labels": y, "count": np.array(self.n_neighbors)}
        return super().fit(X, y)


CLASSIFIERS = {
    DEFAULT_CLASSIFIER: Classifier(
        "Extremely randomised forest",
        lambda **grid: _ExtraTrees(200, max_features=0.5, n_jobs=-1, random_state=0, **grid),
        {"min_samples_leaf": [0.004, 0.01]},  # Shares of the training seconds.
        "forest",
        _sklearn_trees,
        graded=True,
    ),
    "naive-bayes": Classifier(
        "Naive Bayes",
        GaussianNB,
        {"var_smoothing": [1e-3, 1e-1]},
        "gaussian",
        lambda fitted: {"means": fitted.theta_, "variances": fitted.var_, "log_priors": np.log(fitted.class_prior_)},
    ),
    "knn": Classifier("KNN", _Neighbours, {"n_neighbors": [5, 25, 100]}, "neighbours", lambda fitted: fitted.arrays),
    "logistic-regression": Classifier(
        "Logistic regression",
        lambda **grid: LogisticRegression(class_weight="balanced", max_iter=1000, **grid),
        {"C": [0.001, 0.1, 10]},
        "linear",
        lambda fitted: {"weights": fitted.coef_[0], "bias": fitted.intercept_},
    ),
    "decision-tree": Classifier(
        "Decision tree",
        lambda **grid: DecisionTreeClassifier(class_weight="balanced", random_state=0, **grid),
        {"criterion": ["gini", "entropy"], "max_depth": [3, 6]},
        "forest",
        _sklearn_trees,
    ),
    "balanced-forest": Classifier(
        "Balanced random forest",
        lambda **grid: _BalancedForest(100, n_jobs=-1, random_state=0, **grid),
        {"min_samples_leaf": [2, 30]},
        "forest",
        _sklearn_trees,
    ),
    "xgboost": Classifier(
        "XGBoost",
        lambda **grid: XGBClassifier(
            n_estimators=100,
            learning_rate=0.05,
            colsample_bytree=0.5,
            base_score=0.5,
            max_bin=64,
            random_state=0,
            **grid,
        ),
        {"max_depth": [2, 5]},
        "boosted_trees",
        xgboost_trees,
    ),
}
