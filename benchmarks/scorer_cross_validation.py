"""Nested cross-validation of the scorer's design: each training fold picks its own, and the held-out fold judges it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from harness import measurement
from keyclip.arrays import Floats, unit_rows
from keyclip.schemas.features import Features
from keyclip.settings import load_settings
from keyclip_classifier.scoring import model_inputs
from keyclip_classifier.scoring.heuristics import Heuristics
from keyclip_classifier.scoring.score_adjustment import adjust_scores
from keyclip_classifier.training.classifiers import CLASSIFIERS, DEFAULT_CLASSIFIER, KeepsWarningFilters
from keyclip_classifier.training.dataset import Example, find_videos
from keyclip_classifier.training.evaluation import agreement
from keyclip_classifier.training.fitting import TrainingSet
from keyclip_cli.scorer_training import extract_examples, find_folds


class _RandomForest(KeepsWarningFilters, RandomForestRegressor): ...  # type: ignore[misc]


_RESNET = "timm/resnet18.a1_in1k"
_SHIPPED_FOREST = CLASSIFIERS[DEFAULT_CLASSIFIER]
_FORESTS = {
    "extremely randomised": _SHIPPED_FOREST,
    "random": replace(
        _SHIPPED_FOREST,
        make=lambda **grid: _RandomForest(100, max_features=0.2, n_jobs=-1, random_state=0, **grid),
    ),
}


# The weight of activity under each rule. None leaves it to the video's empty scenes.
_RULES = {"beside lulls": None, "always": 1}


def run(dataset: Path) -> None:
    videos = find_videos(dataset)
    folds, dino = find_folds(dataset, videos, None), extract_examples(videos, load_settings())
    embeddings = {
        "DINOv2, both": dino,
        "DINOv2, class token": [_with_half(example, 0) for example in dino],
        "DINOv2, patches": [_with_half(example, 1) for example in dino],
        "ResNet-18": extract_examples(videos, load_settings(embedder=_RESNET)),
    }
    scores: dict[int, Floats] = {}
    measurement.print_header("Fold", "Embedding", "Forest", "Columns", "Lift for activity", "Tau", "AUC")
    for fold in sorted(set(folds)):
        held = [index for index, own in enumerate(folds) if own == fold]
        choices, own_scores = _choose_and_score(embeddings, held)
        scores |= dict(zip(held, own_scores, strict=True))
        measurement.print_row(fold, *choices, *_figures([dino[index] for index in held], own_scores))
    measurement.print_row("All", *[""] * 4, *_figures(dino, [scores[index] for index in range(len(dino))]))


def _choose_and_score(embeddings: dict[str, list[Example]], held: list[int]) -> tuple[list[object], list[Floats]]:
    sets = {
        name: TrainingSet([example for index, example in enumerate(examples) if index not in held])
        for name, examples in embeddings.items()
    }
    embedding = max(sets, key=lambda name: sets[name].embedding_agreement)
    training, trials = sets[embedding], []
    for forest, names in product(_FORESTS, (training.all_columns, [*model_inputs.RELATIVE, *model_inputs.PROBE])):
        model, inner = training.fit_and_try(DEFAULT_CLASSIFIER, _FORESTS[forest], names, for_serving=True)
        for rule in _RULES:
            final = [
                _adjusted(own, example.features, rule) for example, own in zip(training.examples, inner, strict=True)
            ]
            trials.append((agreement(training.examples, final).tau or 0, forest, rule, model))
    _, forest, rule, model = max(trials, key=lambda trial: trial[0])
    unseen = [embeddings[embedding][index].features for index in held]
    choices = [embedding, forest, len(model.description.columns), rule]
    scores = [model.scores(model.tables([features])[0]) for features in unseen]
    if model.description.general_signals:
        scores = [_adjusted(own, features, rule) for own, features in zip(scores, unseen, strict=True)]
    return choices, scores


def _adjusted(scores: Floats, features: Features, rule: str) -> Floats:
    return adjust_scores(scores, Heuristics.of(features), _RULES[rule])


def _with_half(example: Example, half: int) -> Example:
    embedding = unit_rows(np.hsplit(example.features.embedding, 2)[half])
    return replace(example, features=replace(example.features, embedding=embedding))


def _figures(examples: Sequence[Example], scores: Sequence[Floats]) -> list[str]:
    return [f"{figure:.4f}" for figure in agreement(examples, scores)]
