"""Fetches every model ahead of its first use, for a machine that will be offline."""

from typing import get_args

from keyclip.models.conversion import Kind, converted_folder
from keyclip.models.registry import MODELS, fetch_model
from keyclip.settings import Settings


def fetch_every_model(settings: Settings) -> None:
    """They are converted too, as that is when a model turns out to need another library."""
    for name in MODELS:
        fetch_model(name, settings)
    for kind in get_args(Kind):
        if MODELS[kind].is_lazy:
            converted_folder(kind, settings)
