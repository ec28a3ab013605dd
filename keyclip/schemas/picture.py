"""A single frame of a job's videos, and the model's caption of it."""

from typing import NamedTuple

from pydantic import BaseModel


class Picture(NamedTuple):
    video: int
    time_ms: int


class Caption(BaseModel):
    text: str
    beam_width: int
    greedy_text: str | None = None
    """Only where the job compares the two."""
