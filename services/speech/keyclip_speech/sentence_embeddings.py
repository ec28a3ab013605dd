"""Embeds sentences as unit vectors, which lie close if the sentences mean much the same."""

from collections.abc import Sequence
from itertools import batched

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from keyclip.arrays import Floats, unit_rows
from keyclip.models.conversion import converted_folder
from keyclip.settings import Settings, usable_cores

_BATCH = 32
_MOST_TOKENS = 128


class SentenceEncoder:
    def __init__(self, settings: Settings) -> None:
        self.is_multilingual = "multilingual" in settings.text_embedder
        folder = converted_folder("text_embedder", settings)
        self._encoder = ctranslate2.Encoder(str(folder), intra_threads=min(usable_cores(), 8))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def __call__(self, texts: Sequence[str]) -> Floats:
        rows = {}
        # A batch is padded to its longest text, and a meeting repeats "Yeah." hundreds of times.
        distinct = sorted(dict.fromkeys(texts), key=len)
        for batch in batched(distinct, _BATCH, strict=False):
            ids = [self._tokenizer.encode(text).ids for text in batch]
            states = np.asarray(self._encoder.forward_batch(ids).last_hidden_state)
            for text, tokens, own in zip(batch, states, ids, strict=True):
                rows[text] = tokens[: len(own)].mean(axis=0)
        return unit_rows(np.array([rows[text] for text in texts])) if rows else np.zeros((0, 0), np.float32)
