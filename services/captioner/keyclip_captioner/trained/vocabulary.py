"""Numbers the words that a captioner knows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

from keyclip_captioner.word_splitting import split_words

PADDING, START, END, UNKNOWN = range(4)
FIRST_WORD = 4
MAX_WORDS = 50


class Vocabulary:
    """Case does not tell words apart, and each is written in its usual spelling."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.size = FIRST_WORD + len(words)
        self._tokens = {word.lower(): token for token, word in enumerate(words, FIRST_WORD)}

    @classmethod
    def commonest(cls, captions: Iterable[str], count: int) -> Self:
        uses, spellings = Counter[str](), Counter[str]()
        for caption in captions:
            words = split_words(caption)[:MAX_WORDS]
            uses.update(word.lower() for word in words)
            if not caption.isupper():
                # A first word's capital says nothing of how the word is spelt elsewhere.
                spellings.update(word for index, word in enumerate(words) if index or not word.istitle())
        usual = {word.lower(): word for word, _ in reversed(spellings.most_common())}
        return cls([usual.get(word, word) for word, _ in uses.most_common(count)])

    def encode(self, caption: str) -> list[int]:
        """A caption that is cut short gets no end, which would teach the model to stop in mid-sentence."""
        tokens = [self._tokens.get(word.lower(), UNKNOWN) for word in split_words(caption)]
        return [START, *tokens, END] if len(tokens) <= MAX_WORDS else [START, *tokens[:MAX_WORDS]]

    def decode(self, tokens: Iterable[int]) -> list[str]:
        return [self.words[token - FIRST_WORD] for token in tokens if token >= FIRST_WORD]
