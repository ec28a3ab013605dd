"""Measures how well words fit a picture, with the image-text model and the object detector."""

from functools import cache, cached_property
from typing import Protocol

import numpy as np
from PIL import Image

from keyclip.arrays import unit_rows
from keyclip.models.object_detection import DetectorNetwork
from keyclip.models.openvino_model import OpenVinoModel
from keyclip.models.text_encoder import TextEncoder
from keyclip.models.vision_network import SYMMETRIC, VisionNetwork
from keyclip.models.visual_vocabulary import VisualVocabulary
from keyclip.schemas.topics import Term
from keyclip.settings import Settings, usable_cores

_MOST_THREADS = 4
_DETECTOR_INPUT_SIZE = (320, 192)


class Evidence(Protocol):
    """What is known of one picture."""

    def logit(self, text: str) -> float:
        """The log odds that the text describes it."""

    @property
    def term_logits(self) -> dict[Term, float]:
        """Those of the visual vocabulary's terms, the best first."""

    @property
    def detected(self) -> dict[str, float]:
        """The detector's highest confidence in each class that it guessed at all."""


class PictureJudge:
    """The image-text model, ready to compare single pictures with texts."""

    def __init__(self, settings: Settings) -> None:
        model = OpenVinoModel("image_encoder", settings)
        # The size that it was trained on. At the features' smaller one, it can take a dog for a sheep.
        side = model.config["vision_config"]["image_size"]
        self.image_network = VisionNetwork(model, (side, side), SYMMETRIC, _threads())
        self.text_encoder = TextEncoder(settings)
        self.vocabulary = VisualVocabulary(settings)


def load_detector(settings: Settings) -> DetectorNetwork:
    return DetectorNetwork(OpenVinoModel("detector", settings), _DETECTOR_INPUT_SIZE, _threads())


class MeasuredEvidence:
    """Texts and the detector cost time, so each is run only when it is asked for, and once."""

    def __init__(self, picture: Image.Image, judge: PictureJudge, detector: DetectorNetwork) -> None:
        self._rgb, self._encoder, self._detector = np.asarray(picture), judge.text_encoder, detector
        self._vector = unit_rows(judge.image_network(self._rgb)[0].ravel())
        logits, terms = judge.vocabulary.logits(self._vector), judge.vocabulary.terms
        ranked = (index for index in np.argsort(-logits) if terms[index].kind != "filler")
        self.term_logits = {terms[index]: float(logits[index]) for index in ranked}
        self.logit = cache(self._logit)

    def _logit(self, text: str) -> float:
        return float(self._encoder.logits(self._encoder([text]) @ self._vector)[0])

    @cached_property
    def detected(self) -> dict[str, float]:
        classes, confidences, _ = self._detector(self._rgb)
        return {self._detector.names[classes[index]]: float(confidences[index]) for index in np.argsort(confidences)}


def _threads() -> int:
    return min(usable_cores(), _MOST_THREADS)
