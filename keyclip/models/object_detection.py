"""Runs the object detector on a picture."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, Ints, Pixels
from keyclip.models.vision_network import VisionNetwork
from keyclip.models.vision_runtime import VisionModel


class Detections(NamedTuple):
    """A row for each of the detector's guesses, however weak."""

    classes: Ints
    """Indexes into the detector's `names`."""
    confidences: Floats
    boxes: Floats
    """The centre, width and height, as shares of the picture."""


class DetectorNetwork:
    def __init__(self, model: VisionModel, landscape_size: tuple[int, int], threads: int = 1) -> None:
        self._network = VisionNetwork(model, landscape_size, threads=threads)
        labels = model.config["id2label"]
        self.names: list[str] = [labels[str(index)] for index in range(len(labels))]

    def __call__(self, rgb: Pixels) -> Detections:
        return self._detections(*self._network(rgb))

    def each(self, pictures: Sequence[Pixels]) -> Iterator[Detections]:
        return (self._detections(*outputs) for outputs in self._network.each(pictures))

    def _detections(self, logits: Floats, boxes: Floats) -> Detections:
        odds = np.exp(logits.astype(np.float64))
        # DETR has one more output, for "no object". Its successors judge each class alone.
        has_no_object = logits.shape[1] > len(self.names)
        probabilities = (odds / odds.sum(axis=1, keepdims=True))[:, :-1] if has_no_object else odds / (1 + odds)
        return Detections(probabilities.argmax(axis=1), probabilities.max(axis=1), boxes)
