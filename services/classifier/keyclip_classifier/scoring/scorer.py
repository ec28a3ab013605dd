"""Gives each second of some videos its final score, from a model and the heuristics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from keyclip.arrays import Floats, Mask
from keyclip.errors import KeyclipError
from keyclip.models.registry import model_name
from keyclip.models.sentence_scorer import is_sentence_model
from keyclip.schemas.features import Features
from keyclip.settings import Settings
from keyclip_classifier.embedding_similarity import typicality
from keyclip_classifier.scoring.heuristics import Heuristics
from keyclip_classifier.scoring.model_inputs import Table, measured_columns
from keyclip_classifier.scoring.score_adjustment import WEIGHTS, activity_weight, adjust_scores
from keyclip_classifier.scoring.trained_model import Model
from keyclip_classifier.scoring.watchability import Watchability
from keyclip_classifier.time_series import standardise_together

SHIPPED_MODEL = Path(__file__).with_name("tvsum-forest.npz")
LABEL_FREE = "label-free"
INFORMATIVE_FROM = 0.5


@dataclass(frozen=True)
class LabelFreeWeights:
    """The scorer that has no trained weights: a logistic function of a few columns, each standardised.

    Attributes:
        columns: They count alike.
        weight: Of each.
        bias: Puts an average second below the informative ones.
    """

    columns: tuple[str, ...] = ("relative_change", "relative_novelty", "relative_objects")
    weight: float = 0.5
    bias: float = -0.5


LABEL_FREE_WEIGHTS = LabelFreeWeights()


@dataclass(frozen=True)
class ScoredVideo:
    features: Features
    scores: Floats
    heuristics: Heuristics
    table: Table
    """The columns that the scorer read."""
    adjusted: bool
    """Whether `heuristics` had a part in the scores."""
    wanted_seconds: Mask | bool = True
    """Those in which an event counts, by the user's zones and kinds of object."""

    @property
    def duration_s(self) -> float:
        return self.features.video.duration_s

    @cached_property
    def mean_score(self) -> float:
        return float(self.scores.mean())

    @cached_property
    def best_score(self) -> float:
        return float(self.scores.max())

    @cached_property
    def typicality(self) -> Floats:
        """Under a fixed camera the typical picture is the empty one, so there it counts for nothing."""
        return np.maximum(typicality(self.features.image_embedding), self.heuristics.fixed_camera)

    @cached_property
    def watchability(self) -> Watchability:
        return Watchability.of(self.features)

    @property
    def reel_scores(self) -> Floats:
        """What highlights are chosen by. A model that was trained against the heuristics has the last word."""
        if not self.adjusted:
            return self.scores
        # A crash or a cheer shakes the camera too, and is still the moment to show.
        burst, factor = maximum_filter1d(self.heuristics.burst, WEIGHTS.burst_width_s), self.watchability.factor
        return np.asarray(self.scores * np.maximum(factor, burst))

    @property
    def has_picture(self) -> Mask:
        """The seconds that are neither damaged nor blank."""
        return ~self.features.damaged & ~self.heuristics.blank

    @property
    def frozen(self) -> Mask:
        """A model that was trained against the heuristics has the last word on what is dull."""
        return self.heuristics.frozen if self.adjusted else np.zeros(len(self.scores), bool)


@cache
def load_scorer(settings: Settings) -> Model | None:
    """The model that the settings name. None scores with no trained weights."""
    if settings.model == LABEL_FREE:
        return None
    is_shipped = settings.model == "default" or is_sentence_model(settings.model)
    model = Model.load(SHIPPED_MODEL if is_shipped else Path(settings.model))
    _check_embedder(model, model_name("embedder", settings), "Unset KEYCLIP_EMBEDDER, or train a model with it.")
    return model


def score_videos(videos: Sequence[Features], model: Model | None) -> list[ScoredVideo]:
    """Scores them against each other. Their order has no effect."""
    if model:
        for features in videos:
            _check_embedder(model, features.embedder, "Give every service the same KEYCLIP_MODEL.")
    tables = model.tables(videos) if model else measured_columns(videos)
    by_video = [model.scores(table) for table in tables] if model else _label_free_scores(tables)
    columns_read = model.description.columns if model else LABEL_FREE_WEIGHTS.columns
    adjusted = model.description.general_signals if model else True
    # Each video has its own, as loudness and sharpness are judged against the rest of one recording.
    all_heuristics = [Heuristics.of(features) for features in videos]
    weight = activity_weight(all_heuristics)
    return [
        ScoredVideo(
            features,
            adjust_scores(scores, heuristics, weight) if adjusted else scores,
            heuristics,
            {name: table[name] for name in columns_read},
            adjusted,
        )
        for features, scores, heuristics, table in zip(videos, by_video, all_heuristics, tables, strict=True)
    ]


def _check_embedder(model: Model, embedder: str, remedy: str) -> None:
    """Two embedders' vectors can be equally wide, so nothing else would notice a mix-up."""
    trained_with, measured_with = (name.partition("@")[0] for name in (model.description.embedder, embedder))
    if trained_with != measured_with:
        detail = f"The model was trained with another embedder, {trained_with}, and not with {measured_with}. {remedy}"
        raise KeyclipError("model_unavailable", detail)


def _label_free_scores(tables: Sequence[Table]) -> list[Floats]:
    by_column = [standardise_together([table[name] for table in tables]) for name in LABEL_FREE_WEIGHTS.columns]
    evidence = [np.sum(video_columns, axis=0) for video_columns in zip(*by_column, strict=True)]
    return [expit(LABEL_FREE_WEIGHTS.weight * values + LABEL_FREE_WEIGHTS.bias) for values in evidence]
