"""Measures a way of training on videos that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import kendalltau
from sklearn.metrics import roc_auc_score

from keyclip.arrays import Floats
from keyclip_classifier.scoring.scorer import LABEL_FREE, score_videos
from keyclip_classifier.training.dataset import Example
from keyclip_classifier.training.fitting import TrainingSet
from keyclip_classifier.training.ratings import Rated


class Agreement(NamedTuple):
    """None where no video has ratings that differ."""

    tau: float | None
    auc: float | None


def agreement(examples: Sequence[Rated], scores: Sequence[Floats]) -> Agreement:
    """Kendall's tau-b against each rater, averaged over raters and then videos; and each video's AUC, averaged."""
    taus, aucs = [], []
    for example, ours in zip(examples, scores, strict=True):
        if raters := [theirs for theirs in example.ratings.by_rater if np.ptp(theirs)]:
            taus.append(np.mean([kendalltau(ours, theirs).statistic if np.ptp(ours) else 0 for theirs in raters]))
        if 0 < example.ratings.informative.mean() < 1:
            aucs.append(roc_auc_score(example.ratings.informative, ours))
    return Agreement(*(float(np.mean(values)) if values else None for values in (taus, aucs)))


def splits(
    examples: Sequence[Example], folds: Sequence[str], *, probe_reads_columns: bool = True
) -> Iterator[tuple[TrainingSet, list[int]]]:
    """For each fold, the other folds' videos, and the indexes of its own."""
    for held in sorted(set(folds)):
        others = [example for example, fold in zip(examples, folds, strict=True) if fold != held]
        own = [index for index, fold in enumerate(folds) if fold == held]
        yield TrainingSet(others, probe_reads_columns=probe_reads_columns), own


def held_out_scores(
    examples: Sequence[Example], folds: Sequence[str], classifier: str, on_fold: Callable[[], object]
) -> list[Floats]:
    """Each video's final scores, as a job would report them, from a model fitted without its fold."""
    scores: dict[int, Floats] = {}
    for training_set, held in splits(examples, folds):
        model = None if classifier == LABEL_FREE else training_set.fit_for_serving(classifier)
        scores |= {index: score_videos([examples[index].features], model)[0].scores for index in held}
        on_fold()
    return [scores[index] for index in range(len(examples))]
