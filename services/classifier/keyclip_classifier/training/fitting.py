"""Fits a model. Every choice in it is made by cross-validation within the videos that it is given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_curve
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import StandardScaler

from keyclip.arrays import Arrays, Floats, Ints, Mask
from keyclip.schemas import feature_columns
from keyclip_classifier.scoring import model_inputs
from keyclip_classifier.scoring.heuristics import Heuristics
from keyclip_classifier.scoring.predictors import predict
from keyclip_classifier.scoring.probe import ProbeInput
from keyclip_classifier.scoring.score_adjustment import adjust_scores
from keyclip_classifier.scoring.trained_model import (
    PROBE_COLUMN_WEIGHTS,
    PROBE_WEIGHTS,
    RIDGE_WEIGHTS,
    Description,
    Model,
    calibrate,
    ridge_output,
)
from keyclip_classifier.time_series import smooth, standardise
from keyclip_classifier.training.classifiers import CLASSIFIERS, Classifier
from keyclip_classifier.training.dataset import Example, check_learnable


@dataclass(frozen=True)
class FittingTuning:
    """How a model is fitted, whichever its classifier.

    Attributes:
        inner_folds: Of the cross-validation that makes each choice.
        probe_inputs: Those tried for the linear probe.
        probe_column_scales: Those tried for the relative columns beside its input, whose rows have unit length.
        ridge_penalties: Those tried for the linear probe, per second of training video.
        column_ridge_penalty: Likewise for the ridge on the derived columns, which works beside a forest.
        ridge_shares: Those tried for that ridge's part of the output.
        smoothing_s: The sigma by which a served model's output is smoothed.
        gain_to_drop_heuristics: A smaller gain in rank correlation without them may be chance.
    """

    inner_folds: int = 4
    probe_inputs: tuple[ProbeInput, ...] = (ProbeInput(), ProbeInput(alike_share=0.8, mean_share=0.7))
    probe_column_scales: tuple[float, ...] = (0, 0.03)
    ridge_penalties: tuple[float, ...] = (0.0015, 0.003, 0.006, 0.012)
    column_ridge_penalty: float = 0.1
    ridge_shares: tuple[float, ...] = (0, 0.25, 0.5, 0.75, 1)
    smoothing_s: float = 1.0
    gain_to_drop_heuristics: float = 0.03


TUNING = FittingTuning()


@dataclass(frozen=True)
class _Candidate:
    parameters: dict[str, Any]
    ridge_share: float
    held_out: Floats
    agreement: float


@dataclass(frozen=True)
class _Probe:
    input: ProbeInput
    arrays: Arrays
    held_out: Floats
    """Each second's score from weights that never saw its video. On seen ones, a classifier would trust it too far."""
    agreement: float


class TrainingSet:
    """The seconds of some videos, end to end. Fitting several models to one set shares its embedding step."""

    def __init__(self, examples: Sequence[Example], *, probe_reads_columns: bool = True) -> None:
        check_learnable(examples)
        self.examples, self._probe_reads_columns = examples, probe_reads_columns
        lengths = [len(example.ratings.mean) for example in examples]
        self._borders = np.cumsum(lengths)[:-1]
        self._target = np.concatenate([example.target for example in examples])
        self.informative: Mask = np.concatenate([example.ratings.informative for example in examples])
        # Each video counts alike, however long it is.
        self._weights = np.repeat(np.mean(lengths) / np.array(lengths), lengths)
        # Neighbouring seconds are near copies, so folds hold whole videos, or long stretches of a lone one.
        lone = np.arange(lengths[0]) * TUNING.inner_folds // lengths[0]
        self._folds: Ints = (
            np.repeat(np.arange(len(lengths)) % TUNING.inner_folds, lengths) if len(lengths) > 1 else lone
        )

    def fit_for_serving(self, classifier: str) -> Model:
        return self.fit(classifier, self.all_columns, for_serving=True)

    @property
    def all_columns(self) -> list[str]:
        """Every column that the videos offer."""
        paper = feature_columns.ALL if any(example.has_sound for example in self.examples) else feature_columns.VISUAL
        return [*paper, *model_inputs.RELATIVE, *model_inputs.PROBE]

    def fit(self, classifier: str, names: list[str], *, for_serving: bool = False) -> Model:
        """Models that are not for serving judge each second alone, as the paper's do."""
        return self.fit_and_try(classifier, CLASSIFIERS[classifier], names, for_serving=for_serving)[0]

    def fit_and_try(
        self, classifier: str, kind: Classifier, names: list[str], *, for_serving: bool
    ) -> tuple[Model, list[Floats]]:
        """The model, and each video's scores from one like it that was fitted without that video."""
        smoothing_s = TUNING.smoothing_s if for_serving else 0
        rows, scaling = self.rows(names)
        best = max(self._candidates(kind, rows, names, smoothing_s), key=lambda candidate: candidate.agreement)
        threshold, spread = _best_threshold(self.informative, best.held_out), float(best.held_out.std()) + 1e-6
        held_out = calibrate(best.held_out, threshold, spread)
        description = Description(
            classifier=classifier,
            parameters=best.parameters,
            predictor=kind.predictor,
            columns=names,
            embedder=self.examples[0].features.embedder,
            videos=len(self.examples),
            probe_input=self._probe.input,
            ridge_share=best.ridge_share,
            smoothing_s=smoothing_s,
            threshold=threshold,
            spread=spread,
            general_signals=for_serving and self._heuristics_agree(held_out),
        )
        everything = np.ones(len(rows), bool)
        fitted = self._fit_on(kind, best.parameters, rows, everything)
        if best.ridge_share:
            fitted[RIDGE_WEIGHTS] = self._fit_ridge(rows, names, everything)
        arrays = fitted | scaling | self._probe.arrays
        return Model(description, arrays), np.split(held_out, self._borders)

    def rows(self, names: list[str]) -> tuple[Floats, Arrays]:
        """These columns, standardised, and the arrays that standardise them."""
        probe_scores = np.split(self._probe.held_out, self._borders)
        tables = (
            example.measured | model_inputs.probe_columns([example.features], [scores])[0]
            for example, scores in zip(self.examples, probe_scores, strict=True)
        )
        rows = np.concatenate([model_inputs.as_matrix(table, names) for table in tables])
        scaler = StandardScaler().fit(rows)
        mean, scale = scaler.mean_.astype(np.float32), np.maximum(scaler.scale_, 1e-9).astype(np.float32)
        return (rows - mean) / scale, {"mean": mean, "scale": scale}

    @cached_property
    def _probe(self) -> _Probe:
        designs = product(TUNING.probe_inputs, TUNING.probe_column_scales if self._probe_reads_columns else (0,))
        return max((self._fit_probe(*design) for design in designs), key=lambda probe: probe.agreement)

    def _fit_probe(self, probe_input: ProbeInput, column_scale: float) -> _Probe:
        columns = np.concatenate([model_inputs.as_matrix(own.measured, model_inputs.RELATIVE) for own in self.examples])
        scales = column_scale / np.maximum(columns.std(axis=0), 1e-6)
        rows = np.c_[np.concatenate([probe_input.rows(own.features) for own in self.examples]), columns * scales]
        grams, moments = {}, {}
        for fold in np.unique(self._folds):
            part = self._folds == fold
            weighted = rows[part].T * self._weights[part].astype(np.float32)
            grams[fold], moments[fold] = (weighted @ rows[part]).astype(float), weighted @ self._target[part]

        def solve(penalty: float, without: int | None) -> Floats:
            folds = [fold for fold in grams if fold != without]
            gram = sum(grams[fold] for fold in folds) + penalty * len(rows) * np.eye(rows.shape[1])
            return np.linalg.solve(gram, sum((moments[fold] for fold in folds), np.zeros(rows.shape[1])))

        held_out = {
            penalty: self._out_of_fold(lambda fold, held: rows[held] @ solve(penalty, fold))  # noqa: B023
            for penalty in TUNING.ridge_penalties
        }
        best = max(held_out, key=lambda penalty: self._agreement(held_out[penalty]))
        on_embedding, on_columns = np.split(solve(best, None).astype(np.float32), [-len(scales)])
        arrays: Arrays = {PROBE_WEIGHTS: on_embedding, PROBE_COLUMN_WEIGHTS: on_columns * scales}
        return _Probe(probe_input, arrays, held_out[best], self._agreement(held_out[best]))

    def _candidates(self, kind: Classifier, rows: Floats, names: list[str], smoothing_s: float) -> Iterator[_Candidate]:
        """Only what learns the ratings themselves has an output that a ridge's can be mixed with."""
        by_ridge: Floats = np.zeros(len(rows))
        if kind.graded:
            by_ridge = self._out_of_fold(lambda _, held: ridge_output(self._fit_ridge(rows, names, ~held), rows[held]))
        for parameters in ParameterGrid(kind.grid):
            by_classifier = self._try(kind, rows, parameters)
            for share in TUNING.ridge_shares if kind.graded else (0,):
                by_video = np.split((1 - share) * by_classifier + share * by_ridge, self._borders)
                held_out = np.concatenate([smooth(output, smoothing_s) for output in by_video])
                yield _Candidate(parameters, share, held_out, self._agreement(held_out))

    def _try(self, kind: Classifier, rows: Floats, parameters: dict[str, Any]) -> Floats:
        def predict_fold(_fold: int, held: Mask) -> Floats:
            if len(np.unique(self.informative[~held])) < 2:
                return np.full(held.sum(), self.informative.mean())
            return predict(kind.predictor, self._fit_on(kind, parameters, rows, ~held), rows[held])

        return self._out_of_fold(predict_fold)

    def _fit_ridge(self, rows: Floats, names: list[str], part: Mask) -> Floats:
        """It leaves out the paper's columns, whose levels differ from one video to the next."""
        derived = np.flatnonzero(~np.isin(names, feature_columns.ALL))
        ridge = Ridge(TUNING.column_ridge_penalty * part.sum())
        ridge.fit(rows[part][:, derived], self._target[part], self._weights[part])
        weights = np.zeros(len(names) + 1, np.float32)
        weights[derived], weights[-1] = ridge.coef_, ridge.intercept_
        return weights

    def _fit_on(self, kind: Classifier, parameters: dict[str, Any], rows: Floats, part: Mask) -> Arrays:
        estimator = kind.make(**parameters)
        if kind.graded:
            return kind.to_arrays(estimator.fit(rows[part], self._target[part], self._weights[part]))
        return kind.to_arrays(estimator.fit(rows[part], self.informative[part]))

    def _out_of_fold(self, predict_fold: Callable[[int, Mask], Floats]) -> Floats:
        output = np.zeros(len(self._folds))
        for fold in np.unique(self._folds):
            output[self._folds == fold] = predict_fold(fold, self._folds == fold)
        return output

    def _agreement(self, output: Floats) -> float:
        """Rank correlation with the ratings, averaged over videos."""
        pairs = zip(np.split(output, self._borders), np.split(self._target, self._borders), strict=True)
        ranks = ([standardise(rankdata(values)) for values in pair] for pair in pairs)
        return float(np.mean([np.mean(ours * theirs) for ours, theirs in ranks]))

    def _heuristics_agree(self, scores: Floats) -> bool:
        """False where the labels show a taste that the heuristics would override."""
        by_video = zip(self.examples, np.split(scores, self._borders), strict=True)
        adjusted = np.concatenate([adjust_scores(part, Heuristics.of(example.features)) for example, part in by_video])
        return self._agreement(adjusted) > self._agreement(scores) - TUNING.gain_to_drop_heuristics


def _best_threshold(informative: Mask, output: Floats) -> float:
    """Where both classes are recognised best, as by a balanced classifier. It lies between two outputs."""
    false_rate, true_rate, thresholds = roc_curve(informative, output, drop_intermediate=False)
    best = max(int(np.argmax(true_rate - false_rate)), 1)
    return float(thresholds[best : best + 2].mean())
