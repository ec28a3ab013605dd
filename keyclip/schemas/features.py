"""All that is measured of a video, as the feature cache stores it."""

from dataclasses import dataclass, field, fields
from typing import BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from keyclip.arrays import Floats, Ints, Mask, Pixels, load_arrays, pack_arrays
from keyclip.media.video_info import VideoInfo
from keyclip.schemas import feature_columns

FEATURE_VERSION = 2
"""Version 2 has the columns of version 1. Its embedding is by default another model's, so each file names its own."""
# The fields whose arrays have another name in the file.
_STORED_NAMES = {"frame_difference": "stirring"}

SPAN_FIELDS = ("cuts_s", "pauses_s", "unsure_s", "swings_s")
"""Each of their rows is a start and an end."""
GRID = (18, 32)
"""Rows and columns of the cells into which a picture is divided."""
CLEAR_CELL = 255
"""The value of a cell that stands out beyond doubt."""


def cell_counts(cells: Pixels) -> Floats:
    """For each row, how many cells stand out. A cell counts up to 1, by how clearly it does."""
    counts: Floats = cells.sum(axis=-1, dtype=np.int32) / CLEAR_CELL
    return counts


def _no_cells() -> Pixels:
    return np.zeros((0, GRID[0] * GRID[1]), np.uint8)


@dataclass(frozen=True)
class Features:
    """Arrays have one row per second, except `object_names`, `SPAN_FIELDS`, and `changed_s` with its cells.

    A second's picture is the sharpest of its samples. One without any has the picture of the second before.
    """

    video: VideoInfo
    embedder: str
    """The name of the model that made `embedding`."""
    matrix: Floats
    """The paper's 224 columns."""
    embedding: Floats
    """What the scorer reads. Unit length."""
    picture_s: Floats
    """When the second's picture was taken."""
    sharpness: Floats
    """The picture's fine detail relative to its contrast."""
    contrast: Floats
    """Grey levels between the picture's darkest and brightest parts."""
    change: Floats
    """Mean change of grey levels per 0.2 s, cuts left out."""
    fixed_camera: Mask
    foreground: Floats
    """Under a fixed camera, how many of the picture's 32 x 18 cells stand out from the background."""
    frame_difference: Floats
    """Likewise, how many differ from a second before."""
    damaged: Mask
    objects: Floats
    """The detector's confidence in each of `object_names`."""
    object_names: NDArray[np.str_]
    cuts_s: Floats
    """For each cut, the last sample before it and the first after it."""
    pauses_s: Floats
    """The start and end of each pause in the audio."""
    unsure_s: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    """The stretches between samples in which a cut may lie. One in `cuts_s` too is a guess."""
    changed_s: Ints = field(default_factory=lambda: np.zeros(0, int))
    """The seconds that have any of the three kinds of cell below."""
    foreground_cells: Pixels = field(default_factory=_no_cells)
    difference_cells: Pixels = field(default_factory=_no_cells)
    """For each of those seconds, each cell's part in the two, so that zones need no new features."""
    passing_cells: Pixels = field(default_factory=_no_cells)
    """And the cells that something crosses between its samples, as a car does a small zone."""
    camera_speed: Floats = field(default_factory=lambda: np.zeros(0))
    """How far the camera's own motion moves the picture in 0.2 s, as a share of its diagonal."""
    camera_shake: Floats = field(default_factory=lambda: np.zeros(0))
    """The part of that which goes back and forth."""
    swings_s: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    """The stretches in which the camera moves fast."""
    separate_image_embedding: Floats | None = None
    """The image-text model's vectors, where the embedder is another model."""

    @property
    def image_embedding(self) -> Floats:
        """What search and the comparison of scenes read. Unit length."""
        return self.embedding if self.separate_image_embedding is None else self.separate_image_embedding

    def column(self, name: str) -> Floats:
        return self.matrix[:, feature_columns.INDEX[name]]

    def to_bytes(self) -> bytes:
        arrays = {_STORED_NAMES.get(own.name, own.name): getattr(self, own.name) for own in fields(self)}
        arrays |= {"video": np.array(self.video.model_dump_json()), "embedder": np.array(self.embedder)}
        return pack_arrays({name: array for name, array in arrays.items() if array is not None})

    @classmethod
    def from_file(cls, file: BinaryIO) -> Self:
        arrays = load_arrays(file)
        video = VideoInfo.model_validate_json(arrays.pop("video").item())
        embedder = arrays.pop("embedder").item()
        for name, stored in _STORED_NAMES.items():
            arrays[name] = arrays.pop(stored)
        return cls(video=video, embedder=embedder, **arrays)
