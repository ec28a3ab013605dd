"""Fixed encoders, which turn a picture into a grid of features. Training does not change them."""

import hashlib
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from keyclip.arrays import Floats, Pixels
from keyclip.errors import KeyclipError
from keyclip_captioner.trained.model_format import EncoderName
from keyclip_captioner.trained.quiet_tensorflow import keras, tf

GRID = 8


class Encoder(ABC):
    side_px: int
    depth: int
    fingerprint: str
    """Changes whenever the features would."""

    def shrink(self, picture: Image.Image) -> Pixels:
        return np.asarray(picture.resize((self.side_px, self.side_px), Image.Resampling.BILINEAR))

    def encode(self, shrunk: Sequence[Pixels]) -> Floats:
        """Pictures x cells x depth. In half precision when serving too, as that is what training has seen."""
        grids = self._grids(np.stack(shrunk).astype(np.float32))
        if not np.all(np.abs(grids) < np.finfo(np.float16).max):
            raise KeyclipError("model_unavailable", "The encoder's weights give features that are out of range.")
        return grids.reshape(len(shrunk), GRID * GRID, self.depth).astype(np.float16)

    @abstractmethod
    def _grids(self, pixels: Floats) -> Floats: ...


class InceptionEncoder(Encoder):
    side_px, depth = 299, 2048

    def __init__(self, weights: Path | None) -> None:
        """Without a file, Keras fetches ImageNet's weights into its own cache."""
        shape = (self.side_px, self.side_px, 3)
        try:
            with warnings.catch_warnings(action="ignore"):  # A wrong file gets a hundred before its error.
                self.model = keras.applications.InceptionV3(
                    include_top=False, weights=str(weights or "imagenet"), input_shape=shape
                )
        except Exception as error:  # A failed download is a bare Exception.
            cause = str(error).strip().partition("\n")[0].partition(" Example error")[0].rstrip(".: ")
            detail = (
                f"{weights.name} does not hold the weights of InceptionV3 without its top: {cause}."
                if weights
                else f"Cannot get ImageNet's weights: {cause}. Check the network, or name a file with --weights."
            )
            raise KeyclipError("model_unavailable", detail) from error
        digest = hashlib.sha256()
        for variable in self.model.weights:
            digest.update(variable.numpy().tobytes())
        self.fingerprint = f"inception-v3-1-{digest.hexdigest()[:16]}"
        self._run = tf.function(self.model, input_signature=[tf.TensorSpec((None, *shape))], autograph=False)

    def _grids(self, pixels: Floats) -> Floats:
        return np.asarray(self._run(keras.applications.inception_v3.preprocess_input(pixels)))


class SmallEncoder(Encoder):
    """Each cell's colours, the directions of its edges, and its place. It has no weights, and suits drawings."""

    _CELL_PX, _DIRECTIONS = 16, 12
    side_px, depth, fingerprint = GRID * _CELL_PX, 9 + _DIRECTIONS + 2 * GRID, "small-1"

    def _grids(self, pixels: Floats) -> Floats:
        pixels = pixels / 127.5 - 1
        # With its angle doubled, an edge is the same from dark to light as from light to dark, in any channel.
        down, across = np.gradient(pixels, axis=(1, 2))
        edges = self._cells(np.asarray((across + 1j * down) ** 2).sum(axis=-1, keepdims=True))
        strength, angle = np.sqrt(np.abs(edges)), np.angle(edges) / (2 * np.pi) * self._DIRECTIONS
        half = self._DIRECTIONS / 2
        nearness = 1 - np.abs((angle - np.arange(self._DIRECTIONS, dtype=np.float32) + half) % self._DIRECTIONS - half)
        directions = np.sqrt((strength * nearness.clip(0)).sum(axis=3) / self._CELL_PX)

        cells = self._cells(pixels)
        rows, columns = np.eye(GRID)[np.indices((GRID, GRID))]
        places = np.broadcast_to(np.concatenate([rows, columns], axis=-1), (len(pixels), GRID, GRID, 2 * GRID))
        return np.concatenate([cells.mean(axis=3), cells.min(axis=3), cells.max(axis=3), directions, places], axis=-1)

    def _cells(self, values: Pixels) -> Pixels:
        """Pictures x rows x columns x a cell's pixels x channels."""
        split = values.reshape(len(values), GRID, self._CELL_PX, GRID, self._CELL_PX, -1)
        return split.swapaxes(2, 3).reshape(len(values), GRID, GRID, self._CELL_PX**2, -1)


def load_encoder(name: EncoderName, weights: Path | None) -> Encoder:
    return SmallEncoder() if name == "small" else InceptionEncoder(weights)
