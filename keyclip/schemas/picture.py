"""A single frame of a job's videos, and the model's caption of it."""

from typing import NamedTuple

from pydantic import BaseModel

from keyclip.schemas.topics import Term

UNCLEAR_CAPTION = "The picture is unclear."


class Picture(NamedTuple):
    video: int
    time_ms: int


class Caption(BaseModel):
    text: str
    beam_width: int
    greedy_text: str | None = None
    """Only where the job compares the two."""
    terms: list[Term] = []
    """Those of the visual vocabulary that fit the picture. None for a captioner that the user trained."""

    @property
    def is_supported(self) -> bool:
        """Whether it was checked against a picture in which something was recognised."""
        return bool(self.terms) and self.text != UNCLEAR_CAPTION
