"""A video's final score for each second, and what it follows from."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.special import expit

from keyclip.arrays import Floats, Ints, Mask
from keyclip.errors import KeyclipError
from keyclip.features import Features
from keyclip.settings import Settings
from keyclip_classifier import inputs
from keyclip_classifier.looks import typicality
from keyclip_classifier.model import Model
from keyclip_classifier.signals import Signals

SHIPPED_MODEL = Path(__file__).with_name("tvsum-forest.npz")
LABEL_FREE = "label-free"
INFORMATIVE_FROM = 0.5


@dataclass(frozen=True)
class Scored:
    features: Features
    scores: Floats
    signals: Signals
    table: dict[str, Floats]
    """The columns that the scorer read."""
    adjusted: bool
    """Whether `signals` had a part in the scores."""
    recordings: Ints | None = None
    """Where there are several videos, the one to which each second belongs."""

    @cached_property
    def typicality(self) -> Floats:
        """Under a fixed camera the typical picture is the empty one, so there it counts for nothing."""
        return np.maximum(typicality(self.features.embedding), self.signals.fixed_camera)

    @property
    def frozen(self) -> Mask:
        """A model that was trained against the general signals has the last word on what is dull."""
        return self.signals.frozen if self.adjusted else np.zeros(len(self.scores), bool)


@cache
def load_scorer(settings: Settings) -> Model | None:
    """The model that the settings name. None scores with no trained weights."""
    if settings.model == LABEL_FREE:
        return None
    model = Model.load(SHIPPED_MODEL if settings.model == "default" else Path(settings.model))
    if model.description.embedder.partition("@")[0] != settings.embedder.partition("@")[0]:
        detail = (
            "The model was trained with another embedder than KEYCLIP_EMBEDDER names. Train it again with this one."
        )
        raise KeyclipError("model_unavailable", detail)
    return model


def score(features: Features, model: Model | None, signals: Signals | None = None) -> Scored:
    signals = signals or Signals.of(features)
    if model is None:
        measured = inputs.measured_columns(features)
        table = {name: measured[name] for name in ("relative_change", "relative_novelty", "relative_objects")}
        evidence = sum((inputs.standardise(values) for values in table.values()), np.zeros(len(signals.blank)))
        return Scored(features, signals.adjust(expit(evidence / 2 - 0.5)), signals, table, adjusted=True)
    table = model.table(features)
    scores, adjusted = model.scores(table), model.description.general_signals
    read = {name: table[name] for name in model.description.columns}
    return Scored(features, signals.adjust(scores) if adjusted else scores, signals, read, adjusted)
