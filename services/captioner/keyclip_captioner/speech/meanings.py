"""What a sentence means, as a unit vector."""

from collections.abc import Sequence
from functools import cache

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from keyclip.arrays import Floats, unit_rows
from keyclip.conversion import converted_folder
from keyclip.settings import Settings, usable_cores

_BATCH = 32
_MOST_TOKENS = 128
_FILLERS = (
    "Hello everyone and welcome, thank you for coming.",
    "Okay, so, let's move on to the next thing.",
    "Um, you know, I mean, right, so anyway.",
    "Are there any questions so far?",
    "Can everybody hear me and see my screen?",
    "Let me just check my notes for a second.",
    "That's all for today, thanks for listening, see you next time.",
    "Don't forget to like and subscribe.",
)
# Cosines to the nearest filler, between which a sentence comes to be one.
_NO_FILLER, _FILLER = 0.3, 0.55
_LETTERS_OF_A_STATEMENT = 35


class Meanings:
    def __init__(self, settings: Settings) -> None:
        folder = converted_folder("text_embedder", settings)
        self._encoder = ctranslate2.Encoder(str(folder), intra_threads=min(usable_cores(), 8))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def __call__(self, texts: Sequence[str]) -> Floats:
        rows = []
        for start in range(0, len(texts), _BATCH):
            ids = [self._tokenizer.encode(text).ids for text in texts[start : start + _BATCH]]
            states = np.asarray(self._encoder.forward_batch(ids).last_hidden_state)
            rows += [tokens[: len(own)].mean(axis=0) for tokens, own in zip(states, ids, strict=True)]
        return unit_rows(np.array(rows)) if rows else np.zeros((0, 0), np.float32)

    def substance(self, texts: Sequence[str], meanings: Floats) -> Floats:
        """From 0 for a greeting, a filler or a few words, to 1 for a sentence that says something."""
        if not texts:
            return np.zeros(0)
        filler = np.interp((meanings @ self(_FILLERS).T).max(axis=1), [_NO_FILLER, _FILLER], [0, 0.9])
        length = np.array([len(text.encode()) / _LETTERS_OF_A_STATEMENT for text in texts]).clip(max=1)
        substance: Floats = (1 - filler) * length
        return substance


@cache
def load_meanings(settings: Settings) -> Meanings:
    return Meanings(settings)
