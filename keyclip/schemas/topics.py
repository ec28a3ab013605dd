"""What a picture or a whole video shows, in the terms of the visual vocabulary."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict

TermKind = Literal["activity", "place", "thing", "filler"]


class Term(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: TermKind
    phrase: str
    """As it stands in a sentence, such as `a tyre` or `on a beach`."""

    @property
    def keyword(self) -> str:
        return re.sub(r"^(?:(?:in|inside|on|at|by) )?(?:(?:an?|the) )?", "", self.phrase)

    def is_named_in(self, text: str) -> bool:
        words = self.phrase if self.kind == "place" else self.keyword.removesuffix("s")
        return bool(re.search(rf"\b{re.escape(words)}s?\b", text, re.IGNORECASE))


class Topic(BaseModel):
    term: Term
    share: float
    """Of the video's time, where each second is divided among the terms by how well they fit it."""
    peak_logit: float
    """The image-text model's, in the seconds that the term fits best."""


class VideoTopics(BaseModel):
    topics: list[Topic]
    """The largest share first."""
    shots: int
    is_fixed_camera: bool
