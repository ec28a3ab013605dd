"""The slides and title cards of one video, with the text that was read from them."""

from typing import Literal

from pydantic import BaseModel


class TextFrame(BaseModel):
    """A picture with text that stays on the screen. One that comes back is listed at its first showing only."""

    kind: Literal["slide", "title_card"]
    start_s: float
    end_s: float
    time_ms: int
    """When it is most complete."""
    heading: str
    """Its title line, if it has one."""
    text: str
    """Its lines in reading order, less the headers and footers that most slides have."""
