"""What a sentence means, as a unit vector."""

from collections.abc import Sequence

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from keyclip.arrays import Floats, unit_rows
from keyclip.models.conversion import converted_folder
from keyclip.settings import Settings, usable_cores

_BATCH = 32
_MOST_TOKENS = 128
_FILLERS = (
    *("Hello everyone and welcome.", "Thank you for coming.", "Good afternoon, glad you could make it."),
    *("Okay, let's move on to the next thing.", "Um, you know, I mean, right.", "So anyway, where was I?"),
    *("Are there any questions so far?", "Does that make sense?", "Feel free to interrupt me."),
    *("Can everybody hear me at the back?", "Let me check my notes for a second.", "Sorry, bear with me."),
    *("That's all for today, thanks for listening.", "See you next time.", "Let's pause here for a few minutes."),
    *("I mentioned this earlier.", "We'll get to that in a minute.", "There is another point that I want to make."),
    *("I don't know, I think so.", "That's really interesting.", "Don't forget to like and subscribe."),
)
# Mean cosines to the three nearest fillers, between which a sentence comes to be one.
_NO_FILLER, _FILLER = 0.17, 0.35
_LETTERS_OF_A_STATEMENT = 35


class SentenceEncoder:
    def __init__(self, settings: Settings) -> None:
        self.is_multilingual = "multilingual" in settings.text_embedder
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
        nearest = np.sort(meanings @ self(_FILLERS).T, axis=1)[:, -3:].mean(axis=1)
        filler = np.interp(nearest, [_NO_FILLER, _FILLER], [0, 0.9])
        length = np.array([len(text.encode()) / _LETTERS_OF_A_STATEMENT for text in texts]).clip(max=1)
        substance: Floats = (1 - filler) * length
        return substance
