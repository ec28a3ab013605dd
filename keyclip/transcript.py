"""What is said in a video: the format of transcript.json, and its cached form with each sentence's embedding."""

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from keyclip.arrays import Floats, load_arrays, pack_arrays


class Sentence(BaseModel):
    start_s: float
    end_s: float
    text: str


class Transcript(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    version: Literal[1] = Field(default=1, alias="schema")
    language: str | None = None
    sentences: list[Sentence] = []
    unclear_s: list[tuple[float, float]] = []
    """Where a voice was heard, but its words are unsure or left out."""

    def within(self, start_s: float, end_s: float) -> list[Sentence]:
        """The sentences whose middle lies in this stretch."""
        return [one for one in self.sentences if start_s <= (one.start_s + one.end_s) / 2 < end_s]


class Speech(NamedTuple):
    transcript: Transcript
    meanings: Floats
    """A unit row for each sentence."""
    substance: Floats
    """From 0 for a greeting or a filler to 1 for a sentence that says something."""

    def to_bytes(self) -> bytes:
        return pack_arrays(self._asdict() | {"transcript": np.array(self.transcript.model_dump_json())})

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = load_arrays(stored)
        return cls(Transcript.model_validate_json(arrays.pop("transcript").item()), **arrays)
