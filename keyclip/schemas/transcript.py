"""What is said in a video: the format of transcript.json, and its cached form with each sentence's embedding."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import BinaryIO, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from keyclip.arrays import Floats, load_arrays, pack_arrays
from keyclip.text_cleaning import one_line

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\s*(?:[{_UNSPACED}][^\w\s]*|[^\s{_UNSPACED}]+)")


class Word(BaseModel):
    start_s: float
    end_s: float
    text: str
    """With the space before it, if there is one."""
    opens_cue: bool = Field(default=False, exclude_if=lambda opens: not opens)
    """Whether a cue of a given transcript starts with it."""


class Sentence(BaseModel):
    start_s: float
    end_s: float
    text: str
    language: str | None = None
    speaker: str | None = Field(default=None, exclude_if=lambda speaker: speaker is None)
    """As a given transcript names them."""
    corrected: bool = Field(default=False, exclude_if=lambda corrected: not corrected)
    """The user wrote it."""
    words: list[Word] = []

    def timed_words(self) -> list[Word]:
        """Where no word times were stored, each word gets its share of the time by its letters."""
        return self.words or spread(split_words(self.text), self.start_s, self.end_s)

    def part(self, start_s: float, end_s: float) -> Self:
        """With only the words whose middle lies in this stretch, which may be none."""
        if start_s <= self.start_s and self.end_s <= end_s:
            return self
        words = [
            Word(start_s=max(word.start_s, start_s), end_s=min(word.end_s, end_s), text=word.text)
            for word in self.timed_words()
            if start_s <= (word.start_s + word.end_s) / 2 < end_s
        ]
        times_s = {"start_s": words[0].start_s, "end_s": words[-1].end_s} if words else {}
        return self.model_copy(update={"text": joined(words), "words": words, **times_s})


def split_words(text: str) -> list[str]:
    """Each with the space before it."""
    return _WORD.findall(text)


def joined(words: Sequence[Word]) -> str:
    return one_line("".join(word.text for word in words))


def spread(texts: Sequence[str], start_s: float, end_s: float) -> list[Word]:
    """Words that follow each other at an even pace."""
    edges_s = np.cumsum([0, *map(len, texts)]) / max(sum(map(len, texts)), 1) * (end_s - start_s) + start_s
    return [Word(start_s=edges_s[index], end_s=edges_s[index + 1], text=text) for index, text in enumerate(texts)]


class Transcript(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    version: Literal[1] = Field(default=1, alias="schema")
    language: str | None = None
    """That of most of the words."""
    source: str | None = Field(default=None, exclude_if=lambda source: source is None)
    """The file or the subtitle track that the words of a video are from, unless Whisper wrote them."""
    sentences: list[Sentence] = []
    """In the order of their starts. Those of different speakers may overlap."""
    unclear_s: list[tuple[float, float]] = []
    """Where a voice was heard, but its words are unsure or left out."""

    def within(self, start_s: float, end_s: float) -> list[Sentence]:
        """What is heard in this stretch. A sentence that it cuts keeps only the words inside."""
        begun = self.sentences[: bisect_left(self.sentences, end_s, key=lambda sentence: sentence.start_s)]
        touched = [sentence for sentence in begun if sentence.end_s > start_s]
        return [part for sentence in touched if (part := sentence.part(start_s, end_s)).text]


# The arrays of a stored `Speech`, in the order of its fields.
_STORED_NAMES = ("transcript", "meanings", "substance")


class Speech(NamedTuple):
    transcript: Transcript
    embeddings: Floats
    """A unit row for each sentence."""
    informativeness: Floats
    """From 0 for a greeting or a filler to 1 for a sentence that says something."""

    def to_bytes(self) -> bytes:
        arrays = (np.array(self.transcript.model_dump_json()), self.embeddings, self.informativeness)
        return pack_arrays(dict(zip(_STORED_NAMES, arrays, strict=True)))

    @classmethod
    def from_file(cls, file: BinaryIO) -> Self:
        arrays = load_arrays(file)
        transcript, embeddings, informativeness = (arrays[name] for name in _STORED_NAMES)
        return cls(Transcript.model_validate_json(transcript.item()), embeddings, informativeness)
