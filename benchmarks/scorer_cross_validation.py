"""Nested cross-validation of the scorer's design: each training fold picks its own, and the held-out fold judges it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness import measurement
from keyclip.arrays import Floats, unit_rows
from keyclip.media.demuxer import VideoFile
from keyclip.media.frame_reader import FrameReader
from keyclip.models.openvino_model import OpenVinoModel
from keyclip.models.vision_network import SYMMETRIC, VisionNetwork
from keyclip.schemas.features import Features
from keyclip.settings import DEFAULT_IMAGE_TEXT_MODEL, load_settings
from keyclip_classifier.scoring.heuristics import Heuristics
from keyclip_classifier.scoring.score_adjustment import adjust_scores
from keyclip_classifier.training.classifiers import CLASSIFIERS, DEFAULT_CLASSIFIER
from keyclip_classifier.training.dataset import Example, find_videos
from keyclip_classifier.training.evaluation import agreement
from keyclip_classifier.training.fitting import TrainingSet
from keyclip_cli.scorer_training import extract_examples, find_folds

_SHIPPED_EMBEDDING = "SigLIP, 256x144"
_OTHER_EMBEDDINGS = {
    "SigLIP, 192x112": (DEFAULT_IMAGE_TEXT_MODEL, (192, 112)),
    "SigLIP 2, 192x112": ("google/siglip2-base-patch16-224", (192, 112)),
}
_OPTIONAL_COLUMNS = {"appeal_feedback", "relative_nearness_to_ends"}
# The weight of activity under each rule. None leaves it to the video's empty scenes.
_RULES = {"beside lulls": None, "always": 1}
# What the second rule must gain in tau. It differs on few videos, so a smaller gain is chance.
_RULE_MARGIN = 0.002


def run(dataset: Path) -> None:
    videos = find_videos(dataset)
    folds, shipped = find_folds(dataset, videos, None), extract_examples(videos, load_settings())
    embeddings = {_SHIPPED_EMBEDDING: shipped}
    for name, (model, size) in _OTHER_EMBEDDINGS.items():
        network = VisionNetwork(OpenVinoModel("image_encoder", load_settings(image_text_model=model)), size, SYMMETRIC)
        pairs = zip(shipped, videos, strict=True)
        embeddings[name] = [_embedded_again(example, labelled.video, network) for example, labelled in pairs]
    compare(embeddings, folds)


def compare(embeddings: dict[str, list[Example]], folds: Sequence[str]) -> None:
    examples, scores = embeddings[_SHIPPED_EMBEDDING], dict[int, Floats]()
    measurement.print_header("Fold", "Embedding", "Columns", "Ridge's share", "Lift for activity", "Tau", "AUC")
    for fold in sorted(set(folds)):
        held = [index for index, own in enumerate(folds) if own == fold]
        choices, own_scores = _choose_and_score(embeddings, held)
        scores |= dict(zip(held, own_scores, strict=True))
        measurement.print_row(fold, *choices, *_figures([examples[index] for index in held], own_scores))
    measurement.print_row("All", *[""] * 4, *_figures(examples, [scores[index] for index in range(len(examples))]))


def _choose_and_score(embeddings: dict[str, list[Example]], held: list[int]) -> tuple[list[object], list[Floats]]:
    trials = []
    for embedding, examples in embeddings.items():
        training = TrainingSet([example for index, example in enumerate(examples) if index not in held])
        for left_out in (set(), _OPTIONAL_COLUMNS):
            names = [name for name in training.all_columns if name not in left_out]
            forest = CLASSIFIERS[DEFAULT_CLASSIFIER]
            model, inner = training.fit_and_try(DEFAULT_CLASSIFIER, forest, names, for_serving=True)
            for rule in _RULES:
                pairs = zip(training.examples, inner, strict=True)
                final = [_adjusted(own, example.features, rule) for example, own in pairs]
                tau = agreement(training.examples, final).tau or 0
                trials.append((tau - _RULE_MARGIN * (rule == "always"), embedding, rule, model))
    _, embedding, rule, model = max(trials, key=lambda trial: trial[0])
    unseen = [embeddings[embedding][index].features for index in held]
    choices = [embedding, len(model.description.columns), model.description.ridge_share, rule]
    scores = [model.scores(model.tables([features])[0]) for features in unseen]
    if model.description.general_signals:
        scores = [_adjusted(own, features, rule) for own, features in zip(scores, unseen, strict=True)]
    return choices, scores


def _adjusted(scores: Floats, features: Features, rule: str) -> Floats:
    return adjust_scores(scores, Heuristics.of(features), _RULES[rule])


def _embedded_again(example: Example, video: Path, network: VisionNetwork) -> Example:
    """From the same pictures: each run of equal rows was measured at its first even second."""
    features = example.features
    is_first = np.r_[True, (features.embedding[1:] != features.embedding[:-1]).any(axis=1)]
    firsts = np.flatnonzero(is_first)
    measured = np.minimum(firsts + firsts % 2, np.r_[firsts[1:], len(is_first)] - 1)
    reader = FrameReader(VideoFile(lambda: video.open("rb"), load_settings()), features.video)
    rows = unit_rows(np.array([network(rgb)[0] for rgb in reader.pictures(features.picture_s[measured].tolist())]))
    return replace(example, features=replace(features, embedding=rows[np.cumsum(is_first) - 1].astype(np.float16)))


def _figures(examples: Sequence[Example], scores: Sequence[Floats]) -> list[str]:
    return [f"{figure:.4f}" for figure in agreement(examples, scores)]
