"""The 36 object features: count, confidence and area for each of COCO's twelve categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.cameras.object_names import CATEGORY_OF_CLASS, class_name
from keyclip.models.object_detection import Detections, DetectorNetwork
from keyclip.models.vision_runtime import fastest_model
from keyclip.schemas import feature_columns
from keyclip.settings import Settings


@dataclass(frozen=True)
class DetectorTuning:
    """How the detector is run.

    Attributes:
        input_size: Width and height in pixels, for a landscape picture.
        least_confidence: Of a detection that counts. The paper confirms each in the next two samples. Samples five
            seconds apart cannot, so this asks for more.
    """

    input_size: tuple[int, int] = (320, 192)
    least_confidence: float = 0.7


TUNING = DetectorTuning()


class Detector:
    def __init__(self, settings: Settings) -> None:
        self.network = DetectorNetwork(fastest_model("detector", settings), TUNING.input_size)
        self.names = self.network.names
        numbers = {category: number for number, category in enumerate(feature_columns.OBJECT_CATEGORIES)}
        self._categories = np.array(
            [numbers.get(CATEGORY_OF_CLASS.get(class_name(name), ""), -1) for name in self.names]
        )

    def measure(self, pictures: Sequence[Pixels]) -> list[Floats]:
        """For each, the paper's columns, and then the highest confidence in each of `names`."""
        return [self._row(detections) for detections in self.network.each(pictures)]

    def _row(self, detections: Detections) -> Floats:
        classes, confidences, boxes = detections
        categories = self._categories[classes]
        kept = (confidences >= TUNING.least_confidence) & (categories >= 0)

        def total(values: Floats) -> Floats:
            return np.bincount(categories[kept], values[kept], len(feature_columns.OBJECT_CATEGORIES)).astype(
                np.float64
            )

        counts = total(np.ones(len(kept)))
        by_name = np.zeros(len(self.names))
        np.maximum.at(by_name, classes[kept], confidences[kept])
        areas = total(boxes[:, 2] * boxes[:, 3])
        return np.concatenate([counts, total(confidences) / np.maximum(counts, 1), areas, by_name])
