"""Runs a converted vision model on one picture at a time, by default on one core."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.models.openvino_model import OpenVinoModel


class PixelScaling(NamedTuple):
    """Of red, green and blue, as shares of their full level."""

    mean: tuple[float, float, float]
    deviation: tuple[float, float, float]


IMAGENET = PixelScaling((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
SYMMETRIC = PixelScaling((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))


class VisionNetwork:
    def __init__(
        self, model: OpenVinoModel, landscape_size: tuple[int, int], scaling: PixelScaling = IMAGENET, threads: int = 1
    ) -> None:
        self._model, self._landscape_size, self._threads = model, landscape_size, threads
        self._mean, self._deviation = np.array(scaling, np.float32) * 255
        self._requests = {landscape_size: self._compile(landscape_size)}

    def __call__(self, rgb: Pixels) -> list[Floats]:
        """The model's outputs for the whole picture, uncropped, without the batch axis."""
        width, height = self._landscape_size
        size = (width, height) if rgb.shape[1] >= rgb.shape[0] else (height, width)
        if size not in self._requests:
            self._requests[size] = self._compile(size)
        pixels = (cv2.resize(rgb, size, interpolation=cv2.INTER_AREA) - self._mean) / self._deviation
        outputs = self._requests[size].infer([np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)])
        return [output[0] for output in outputs.to_tuple()]

    def _compile(self, size: tuple[int, int]) -> Any:
        return self._model.compile([1, 3, size[1], size[0]], self._threads)
