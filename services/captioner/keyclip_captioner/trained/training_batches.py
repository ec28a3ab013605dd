"""Captioned pictures, split and made into batches. Features stay on disk until their batch is due."""

import hashlib
import math
import os
from collections.abc import Mapping

import numpy as np

from keyclip_captioner.trained.encoded_picture_cache import EncodedPictureCache
from keyclip_captioner.trained.quiet_tensorflow import tf
from keyclip_captioner.trained.vocabulary import PADDING, Vocabulary

CaptionsByPicture = Mapping[str, list[str]]
"""By their picture's checksum."""


def split_by_picture(
    captions: CaptionsByPicture, held_out: float, seed: int
) -> tuple[CaptionsByPicture, CaptionsByPicture]:
    """Those to train on, and those held out. The order and the names in the user's file do not matter."""
    order = sorted(captions, key=lambda picture: hashlib.sha256(f"{seed} {picture}".encode()).digest())
    count = min(round(held_out * len(order)), len(order) - 1)
    training, held = (
        {picture: sorted(captions[picture]) for picture in part} for part in (order[count:], order[:count])
    )
    return training, held


class TrainingBatches:
    def __init__(
        self, captions: CaptionsByPicture, vocabulary: Vocabulary, features: EncodedPictureCache, batch_size: int
    ) -> None:
        rows = [vocabulary.encode(caption) for texts in captions.values() for caption in texts]
        self.pictures, self.captions = len(captions), len(rows)
        self.batch_count = math.ceil(len(rows) / batch_size)
        self.max_words = max(map(len, rows), default=2) - 2
        self._features, self._batch_size = features, min(batch_size, max(len(rows), 1))
        self._tokens = tf.RaggedTensor.from_row_lengths(
            np.array([token for row in rows for token in row], np.int32), np.array(list(map(len, rows)), np.int64)
        )
        paths = [os.fsencode(features.path(picture)) for picture, texts in captions.items() for _ in texts]
        self._paths = tf.constant(paths, tf.string)

    def batches(self, seed: tuple[int, int], skip: int = 0) -> tf.data.Dataset:
        """In an order that only the seed decides, so that a resumed epoch goes on where it stopped."""
        order = np.random.default_rng(seed).permutation(self.captions)[skip * self._batch_size :]
        return (
            tf.data.Dataset.from_tensor_slices(order)
            .map(lambda index: (self._features.read(self._paths[index]), self._tokens[index]))
            .padded_batch(self._batch_size, padding_values=(np.float16(0), PADDING))
            .prefetch(2)
        )
