"""What a query was found to fit."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["seen", "said", "text"]
"""A stretch of picture, a sentence, or words that are written: on a slide, or by the user as a caption."""


class Match(BaseModel):
    kind: Kind
    video: int
    start_s: float
    end_s: float
    score: float
    text: str
