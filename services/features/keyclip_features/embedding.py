"""What a picture shows, as a vector: for scoring, and for telling similar moments apart."""

import numpy as np

from keyclip.arrays import Floats, Pixels, unit_rows
from keyclip.settings import Settings
from keyclip_features.openvino_model import OpenVinoModel

_INPUT_SIZE = (224, 126)


class Embedder:
    def __init__(self, settings: Settings) -> None:
        self.name = settings.embedder
        self._network = OpenVinoModel("embedder", settings, _INPUT_SIZE)

    def __call__(self, rgb: Pixels) -> Floats:
        return unit_rows(np.concatenate([unit_rows(vector.ravel()) for vector in self._network(rgb)]))
