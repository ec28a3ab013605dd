"""What a picture shows, as a unit vector: for scoring, for search, and for telling similar moments apart."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from keyclip.arrays import Floats, Pixels, unit_rows
from keyclip.models.conversion import Kind
from keyclip.models.registry import load_model, model_name
from keyclip.models.vision_network import SYMMETRIC, VisionNetwork
from keyclip.models.vision_runtime import fastest_model
from keyclip.settings import Settings

# Each is a whole number of the usual patches of its kind of model.
_INPUT_SIZE = (224, 126)
_SIGLIP_INPUT_SIZE = (256, 144)


class ImageEncoder:
    """By default the image-text model's, whose vectors can be compared with those of its `TextEncoder`."""

    def __init__(self, settings: Settings, kind: Kind = "image_encoder") -> None:
        self.name = model_name(kind, settings)
        model = fastest_model(kind, settings)
        is_siglip = "text_config" in model.config
        self._network = (
            VisionNetwork(model, _SIGLIP_INPUT_SIZE, SYMMETRIC) if is_siglip else VisionNetwork(model, _INPUT_SIZE)
        )

    def __call__(self, rgb: Pixels) -> Floats:
        vector: Floats = self.encode([rgb])[0]
        return vector

    def encode(self, pictures: Sequence[Pixels]) -> Floats:
        """A row for each."""
        parts = ([unit_rows(vector.ravel()) for vector in outputs] for outputs in self._network.each(pictures))
        return unit_rows(np.array([np.concatenate(own) for own in parts]))


def load_embedder(settings: Settings) -> ImageEncoder:
    """The encoder whose vectors the scorer reads. As a rule it is the image-text model's, which is loaded once."""
    if model_name("embedder", settings) == model_name("image_encoder", settings):
        return cast(ImageEncoder, load_model("image_encoder", settings))
    return ImageEncoder(settings, "embedder")
