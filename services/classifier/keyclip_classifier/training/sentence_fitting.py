"""Fits the sentence model to transcripts in which people marked what matters."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from xgboost.sklearn import XGBRegressor

from keyclip.arrays import Arrays, Floats
from keyclip_classifier.recording import Recording
from keyclip_classifier.sentence_scoring.sentence_columns import sentence_columns
from keyclip_classifier.sentence_scoring.sentence_model import SentenceDescription, SentenceModel
from keyclip_classifier.time_series import seconds_of
from keyclip_classifier.training.classifiers import xgboost_trees
from keyclip_classifier.training.ratings import Ratings


@dataclass(frozen=True)
class SentenceFitTuning:
    """A ridge penalty pulls each weight towards 0.

    Attributes:
        penalty: Against the mean loss of one transcript. It grows with the square root of their number.
        embedding_scale: The embedding is multiplied by this, which eases its penalty.
        bias_penalty_share: The bias is all but free.
        rarest_share: A transcript's share of marked speech is taken to be at least this, and at most the rest.
        tree_share: Of the output, for the boosted trees. They carry over to other kinds of meeting best.
        tree_sentences: With fewer, the trees would learn noise, and their share shrinks in proportion.
        trees: How many there are.
        tree_depth: Of each.
        tree_step: The learning rate.
        tree_column_share: Of the columns, that each split may choose from.
        least_leaf_transcripts: A leaf holds about this many transcripts' weight, or more.
    """

    penalty: float = 0.04
    embedding_scale: float = 8
    bias_penalty_share: float = 0.01
    rarest_share: float = 0.02
    tree_share: float = 0.5
    tree_sentences: int = 20_000
    trees: int = 200
    tree_depth: int = 4
    tree_step: float = 0.04
    tree_column_share: float = 0.3
    least_leaf_transcripts: float = 0.3


TUNING = SentenceFitTuning()


@dataclass(frozen=True)
class TranscriptExample:
    name: str
    recording: Recording
    ratings: Ratings
    columns: dict[str, Floats]

    @classmethod
    def of(cls, name: str, recording: Recording, ratings: Ratings) -> Self:
        return cls(name, recording, ratings, sentence_columns(recording))

    @cached_property
    def target(self) -> Floats:
        """The share of each sentence that is informative."""
        before = np.append(0, self.ratings.informative.cumsum())
        edges_s = np.array([self.recording.starts_s, self.recording.ends_s])
        first, last = np.interp(edges_s, np.arange(len(before)), before)
        target: Floats = (last - first) / self.lengths_s
        return target

    @property
    def lengths_s(self) -> Floats:
        lengths_s: Floats = np.maximum(self.recording.ends_s - self.recording.starts_s, 0.01)
        return lengths_s

    @property
    def weights(self) -> Floats:
        """Each transcript counts alike, and its sentences by their lengths.

        One that is spoken during another does not count, as a label there is meant for the other.
        """
        ends_s = self.recording.ends_s
        lengths_s = self.lengths_s * (ends_s >= np.maximum.accumulate(ends_s))
        weights: Floats = lengths_s / lengths_s.sum()
        return weights

    def per_second(self, importance: Floats) -> Floats:
        """The highest importance of the sentences that are said in each second."""
        scores: Floats = np.zeros(len(self.ratings.mean))
        for start_s, end_s, value in zip(self.recording.starts_s, self.recording.ends_s, importance, strict=True):
            during = scores[seconds_of((start_s, end_s))]
            np.maximum(during, value, out=during)
        return scores


def fit_sentence_model(examples: Sequence[TranscriptExample], text_embedder: str) -> SentenceModel:
    names = list(examples[0].columns)
    columns = {name: np.concatenate([example.columns[name] for example in examples]) for name in names}
    languages = Counter(language for example in examples for language in example.recording.languages if language)
    matrix = np.column_stack(list(columns.values()))
    description = SentenceDescription(
        columns=names,
        text_embedder=text_embedder,
        languages=sorted(languages),
        transcripts=len(examples),
        tree_share=TUNING.tree_share * min(len(matrix) / TUNING.tree_sentences, 1),
    )
    scaling = {"mean": matrix.mean(axis=0), "scale": matrix.std(axis=0).clip(0.02)}
    rows = SentenceModel(description, scaling).rows(columns)
    embeddings = np.concatenate([example.recording.embeddings for example in examples])
    embeddings *= TUNING.embedding_scale
    meaning_weights = _fit_regression(np.column_stack([rows, embeddings]), len(names), examples)
    meaning_weights[len(names) + 1 :] *= TUNING.embedding_scale
    weights = {"general_weights": _fit_regression(rows, len(names), examples), "meaning_weights": meaning_weights}
    return SentenceModel(description, scaling | weights | _fit_trees(rows, examples))


def _targets(examples: Sequence[TranscriptExample]) -> tuple[Floats, Floats, Floats]:
    """Each sentence's target, its weight, and its transcript's offset in log-odds."""
    target = np.concatenate([example.target for example in examples])
    counts = np.concatenate([example.weights for example in examples])
    # Some people mark twice as much as others. An offset for each transcript keeps that out of the model.
    shares = np.array([np.average(example.target, weights=example.weights) for example in examples])
    generosity = logit(shares.clip(TUNING.rarest_share, 1 - TUNING.rarest_share))
    return target, counts, np.repeat(generosity - generosity.mean(), [len(example.target) for example in examples])


def _fit_trees(rows: Floats, examples: Sequence[TranscriptExample]) -> Arrays:
    target, counts, offsets = _targets(examples)
    trees = XGBRegressor(
        objective="reg:logistic",
        n_estimators=TUNING.trees,
        max_depth=TUNING.tree_depth,
        learning_rate=TUNING.tree_step,
        colsample_bynode=TUNING.tree_column_share,
        min_child_weight=TUNING.least_leaf_transcripts / 4,  # The logistic loss curves by a quarter at most.
        reg_lambda=0,
        random_state=0,
    )
    return xgboost_trees(trees.fit(rows, target.clip(0, 1), sample_weight=counts, base_margin=offsets))


def _fit_regression(rows: Floats, bias_column: int, examples: Sequence[TranscriptExample]) -> Floats:
    """A logistic regression on shares."""
    target, counts, offsets = _targets(examples)
    penalties = np.full(rows.shape[1], TUNING.penalty * np.sqrt(len(examples)))
    penalties[bias_column] *= TUNING.bias_penalty_share

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        log_odds = rows @ weights.astype(np.float32) + offsets
        loss = counts @ (np.logaddexp(0, log_odds) - target * log_odds) + penalties @ weights**2 / 2
        return loss, (counts * (expit(log_odds) - target)).astype(np.float32) @ rows + penalties * weights

    weights: Floats = minimize(loss_and_gradient, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    return weights
