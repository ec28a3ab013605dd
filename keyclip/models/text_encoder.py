"""Embeds a description as a unit vector, which lies close to those of the pictures that it fits."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from keyclip.arrays import Floats, unit_rows
from keyclip.models.openvino_model import OpenVinoModel
from keyclip.settings import Settings, usable_cores

TYPICAL_VECTORS_FILE = "typical_queries.npy"
_BATCH = 16
_MOST_THREADS = 4


def padding_tokenizer(folder: Path, tokens: int) -> Tokenizer:
    """SigLIP reads its vector from the last position, so every text is padded to the length that it was trained on."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(tokens)
    tokenizer.enable_padding(length=tokens, pad_id=tokenizer.token_to_id("</s>") or 0)
    return tokenizer


class TextEncoder:
    """The image-text model's. Threads may share one."""

    def __init__(self, settings: Settings) -> None:
        model = OpenVinoModel("text_encoder", settings)
        self._scale, self._bias = model.config["logit_scale"], model.config["logit_bias"]
        self.typical_vectors: Floats = np.load(model.folder / TYPICAL_VECTORS_FILE)
        tokens = model.config["text_config"]["max_position_embeddings"]
        self._tokenizer = padding_tokenizer(model.folder, tokens)
        self._run = model.compile([-1, tokens], min(usable_cores(), _MOST_THREADS))
        self._turn = threading.Lock()

    def __call__(self, texts: Sequence[str]) -> Floats:
        """A row for each of one or more texts."""
        ids = np.array([self._tokenizer.encode(text.lower()).ids for text in texts], np.int64)
        with self._turn:
            rows = [self._run(ids[start : start + _BATCH])[0] for start in range(0, len(ids), _BATCH)]
        return unit_rows(np.concatenate(rows))

    def logits(self, cosines: Floats) -> Floats:
        """The model's own log odds that a text and a picture belong together."""
        logits: Floats = self._scale * cosines + self._bias
        return logits
