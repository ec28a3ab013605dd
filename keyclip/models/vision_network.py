"""Runs a vision model on pictures, by default on one core."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.models.vision_runtime import VisionModel


class PixelScaling(NamedTuple):
    """Of red, green and blue, as shares of their full level."""

    mean: tuple[float, float, float]
    deviation: tuple[float, float, float]


IMAGENET = PixelScaling((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
SYMMETRIC = PixelScaling((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))


class VisionNetwork:
    def __init__(
        self, model: VisionModel, landscape_size: tuple[int, int], scaling: PixelScaling = IMAGENET, threads: int = 1
    ) -> None:
        self._model, self._landscape_size, self._threads = model, landscape_size, threads
        self._mean, self._deviation = np.array(scaling, np.float32) * 255
        self._compiled = {landscape_size: self._compile(landscape_size)}

    def __call__(self, rgb: Pixels) -> Sequence[Floats]:
        """The model's outputs for the whole picture, uncropped, without the batch axis."""
        return next(self.each([rgb]))

    def each(self, pictures: Sequence[Pixels]) -> Iterator[Sequence[Floats]]:
        """Each picture's outputs, in the batches that the model takes."""
        for size, group in groupby(pictures, self._input_size):
            if size not in self._compiled:
                self._compiled[size] = self._compile(size)
            resized = np.array([cv2.resize(rgb, size, interpolation=cv2.INTER_AREA) for rgb in group])
            inputs = np.ascontiguousarray(((resized - self._mean) / self._deviation).transpose(0, 3, 1, 2), np.float32)
            for start in range(0, len(inputs), self._model.batch_size):
                yield from zip(*self._compiled[size](inputs[start : start + self._model.batch_size]), strict=True)

    def _input_size(self, rgb: Pixels) -> tuple[int, int]:
        width, height = self._landscape_size
        return (width, height) if rgb.shape[1] >= rgb.shape[0] else (height, width)

    def _compile(self, size: tuple[int, int]) -> Callable[[Floats], Sequence[Floats]]:
        return self._model.compile([1, 3, size[1], size[0]], self._threads)
