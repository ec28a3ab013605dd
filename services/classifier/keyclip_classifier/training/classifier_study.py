"""The paper's classifier study: six classifiers and chance, on sound, picture and both."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel
from sklearn import metrics
from sklearn.feature_selection import RFE

from keyclip.arrays import Floats, Mask
from keyclip.schemas import feature_columns
from keyclip_classifier.scoring import model_inputs
from keyclip_classifier.scoring.scorer import INFORMATIVE_FROM
from keyclip_classifier.selection.informative_runs import smooth_decisions
from keyclip_classifier.training.classifiers import CLASSIFIERS, DEFAULT_CLASSIFIER
from keyclip_classifier.training.dataset import Example
from keyclip_classifier.training.evaluation import agreement, splits
from keyclip_classifier.training.fitting import TrainingSet

RANDOM = "random"
STUDIED = [name for name in CLASSIFIERS if name != DEFAULT_CLASSIFIER]
_PAPER_SETS = {"audio": feature_columns.AUDIO, "visual": feature_columns.VISUAL, "fused": feature_columns.ALL}
FEATURE_SETS = _PAPER_SETS | {f"{name}+embedding": [*names, *model_inputs.PROBE] for name, names in _PAPER_SETS.items()}

_PAPER_CHOICE = "balanced-forest"
_FILTER_PAIRS = [(1, 1), (3, 3), (3, 5), (5, 3), (5, 5)]
_ROC_POINTS = np.linspace(0, 1, 101)


class Decisions(BaseModel):
    macro_f1: float
    precision: float
    recall: float
    accuracy: float


class ClassifierResult(Decisions):
    classifier: str
    features: str
    auc: float
    """Over all held-out seconds together, as in the paper."""
    tau: float | None
    roc: list[float]
    """The true positive rate at false positive rates 0, 0.01, ... 1."""
    parameters: list[dict[str, object]]
    """What the grid search chose in each fold."""


class Filtered(Decisions):
    n1: int
    n2: int


class Study(BaseModel):
    format: Literal[1] = 1
    dataset: str
    videos: int
    videos_with_sound: int
    seconds: int
    informative_share: float
    folds: dict[str, str]
    not_measurable: dict[str, str]
    """Feature sets that the data lacks, and why."""
    results: list[ClassifierResult]
    main_features: str
    """The feature set behind `filters` and `top_features`."""
    filters: list[Filtered]
    top_features: list[str]


def run_study(
    name: str, examples: Sequence[Example], folds: Sequence[str], on_progress: Callable[[float], object]
) -> Study:
    # A set of features with the embedding must gain nothing but the embedding.
    parts = list(splits(examples, folds, probe_reads_columns=False))
    # Every training fold needs sound, or it would learn nothing of it and still give a number.
    audible = all(any(example.has_sound for example in training_set.examples) for training_set, _ in parts)
    measurable = {title: names for title, names in FEATURE_SETS.items() if audible or title.startswith("visual")}
    main_features = "fused" if audible else "visual"
    everything = TrainingSet(examples, probe_reads_columns=False)

    chance = np.random.default_rng(0)
    scores: dict[tuple[str, str], dict[int, Floats]] = {}
    scores[RANDOM, "none"] = {index: chance.random(len(example.ratings.mean)) for index, example in enumerate(examples)}
    parameters: dict[tuple[str, str], list[dict[str, object]]] = {}
    fits = [(part, classifier, title) for part in parts for title in measurable for classifier in STUDIED]
    for done, ((training_set, held), classifier, title) in enumerate(fits):
        model = training_set.fit(classifier, measurable[title])
        parameters.setdefault((classifier, title), []).append(model.description.parameters)
        for index in held:
            scores.setdefault((classifier, title), {})[index] = model.scores(
                model.tables([examples[index].features])[0]
            )
        on_progress(done / len(fits))
    in_order = {key: [by_index[index] for index in range(len(examples))] for key, by_index in scores.items()}

    return Study(
        dataset=name,
        videos=len(examples),
        videos_with_sound=sum(example.has_sound for example in examples),
        seconds=len(everything.informative),
        informative_share=float(everything.informative.mean()),
        folds={example.name: fold for example, fold in zip(examples, folds, strict=True)},
        not_measurable={title: "too few videos have sound" for title in FEATURE_SETS if title not in measurable},
        results=[_result(everything, *key, by_video, parameters.get(key, [])) for key, by_video in in_order.items()],
        main_features=main_features,
        filters=[_filtered(everything, in_order[_PAPER_CHOICE, main_features], *pair) for pair in _FILTER_PAIRS],
        top_features=_top_features(everything, measurable[main_features]),
    )


def _result(
    everything: TrainingSet, classifier: str, features: str, by_video: list[Floats], parameters: list[dict[str, object]]
) -> ClassifierResult:
    scores = np.concatenate(by_video)
    false_rate, true_rate, _ = metrics.roc_curve(everything.informative, scores)
    return ClassifierResult(
        classifier=classifier,
        features=features,
        auc=metrics.auc(false_rate, true_rate),
        tau=agreement(everything.examples, by_video).tau,
        roc=np.interp(_ROC_POINTS, false_rate, true_rate).round(4).tolist(),
        parameters=parameters,
        **_decisions(everything.informative, scores >= INFORMATIVE_FROM),
    )


def _filtered(everything: TrainingSet, by_video: list[Floats], n1: int, n2: int) -> Filtered:
    decided = np.concatenate([smooth_decisions(scores >= INFORMATIVE_FROM, n1, n2) for scores in by_video])
    return Filtered(n1=n1, n2=n2, **_decisions(everything.informative, decided))


def _decisions(truth: Mask, decided: Mask) -> dict[str, float]:
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, decided, zero_division=0)
    return {
        "macro_f1": f1.mean(),
        "precision": precision[1],
        "recall": recall[1],
        "accuracy": np.mean(truth == decided),
    }


def _top_features(everything: TrainingSet, names: list[str]) -> list[str]:
    """The ten that recursive elimination keeps, the most important first. No score rests on this choice."""
    rows, _ = everything.rows(names)
    forest = CLASSIFIERS[_PAPER_CHOICE].make(min_samples_leaf=5)
    elimination = RFE(forest, n_features_to_select=10, step=0.05).fit(rows, everything.informative)
    kept = elimination.get_support(indices=True)
    return [names[index] for index in kept[np.argsort(-elimination.estimator_.feature_importances_)]]
