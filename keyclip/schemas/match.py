"""What a query was found to fit."""

from typing import Literal

from pydantic import BaseModel


class Match(BaseModel):
    """A picture's caption, a sentence, or a kind of object."""

    kind: Literal["picture", "sentence", "object"]
    video: int
    index: int
    """The picture's time in milliseconds, or the place of the sentence or the kind in its list."""
    strength: float = 0
    text: str
