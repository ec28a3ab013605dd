"""A recipe holds the ids of the code and the models that make artifacts. With any other id, a result may differ."""

import hashlib
import json
from collections.abc import Iterable

from keyclip.models.registry import MODELS, model_version
from keyclip.options import Options
from keyclip.pipeline.table import STEPS, steps_of
from keyclip.settings import Settings

Recipe = dict[str, str]

PIPELINE = "pipeline"


def digest(*facts: object) -> str:
    """The same on every host, for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24]


PIPELINE_ID = digest(
    [(step.name, step.function, step.version, step.reads, step.options, step.models) for step in STEPS]
)


def recipe_of(settings: Settings, models: Iterable[str] = MODELS) -> Recipe:
    """For this code, and these of the models that the settings name."""
    return {PIPELINE: PIPELINE_ID} | {name: model_version(name, settings) for name in models}


def used_part(recipe: Recipe, options: Options) -> list[str | None]:
    """The ids that bear on a result of these options."""
    return [recipe.get(name) for name in (PIPELINE, *(name for step in steps_of(options) for name in step.models))]
