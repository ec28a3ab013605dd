"""Captions from a folder that `keyclip train-captioner` wrote."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from keyclip.arrays import Floats, Ints
from keyclip.settings import Settings
from keyclip_captioner.trained.attention_gru import AttentionGru
from keyclip_captioner.trained.beam_search import Decoder
from keyclip_captioner.trained.model_format import (
    ENCODER_FILE,
    MANIFEST_FILE,
    NETWORK_FILE,
    CaptionerManifest,
    unusable,
)
from keyclip_captioner.trained.picture_encoders import GRID, load_encoder
from keyclip_captioner.trained.quiet_tensorflow import tf, use_device
from keyclip_captioner.trained.vocabulary import START, Vocabulary
from keyclip_captioner.word_splitting import join_words


class TrainedCaptioner:
    def __init__(self, folder: Path, manifest: CaptionerManifest, settings: Settings) -> None:
        use_device(settings)
        self._encoder = load_encoder(manifest.encoder, folder / ENCODER_FILE)
        self._vocabulary = Vocabulary(manifest.words)
        self._network = AttentionGru(self._encoder.depth, self._vocabulary.size, manifest.units)
        try:
            self._network.load_weights(folder / NETWORK_FILE)
        except ValueError as error:
            raise unusable(f"Its weights do not fit the sizes and words in {MANIFEST_FILE}.") from error
        self._decoder = Decoder(self._network, manifest.max_words)
        signature = [self._network.features_spec, self._network.tokens_spec]
        self._follow = tf.function(self._network.follow, input_signature=signature, autograph=False)

    def caption(self, pictures: Sequence[Image.Image], beam_widths: Iterable[int]) -> dict[int, list[str]]:
        features = self._encode(pictures)
        return {
            width: [join_words(self._vocabulary.decode(row)) for row in self._decode(features, width)]
            for width in set(beam_widths)
        }

    def attend(self, picture: Image.Image, beam_width: int) -> tuple[list[str], Floats]:
        """The caption's words, and for each a grid of attention that adds up to one."""
        features = self._encode([picture])
        (tokens,) = self._decode(features, beam_width)
        words = self._vocabulary.decode(tokens)
        _, shares = self._follow(features, tf.constant([[START, *tokens[: len(words) - 1]]]))
        return words, np.reshape(shares, (len(words), GRID, GRID))

    def _encode(self, pictures: Sequence[Image.Image]) -> Floats:
        return self._encoder.encode([self._encoder.shrink(picture) for picture in pictures])

    def _decode(self, features: Floats, width: int) -> Ints:
        return np.asarray(self._decoder.greedy(features) if width == 1 else self._decoder.beam(features, width))
