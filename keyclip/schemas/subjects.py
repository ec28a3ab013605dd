"""Where to look for what moved in an event, and what the detector then saw."""

from typing import NamedTuple

from pydantic import BaseModel


class Box(NamedTuple):
    """In fractions of the displayed picture."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def shared_area(self, other: Box) -> float:
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom)).area


class MotionFrame(BaseModel):
    time_s: float
    regions: list[Box]
    """Each holds something that moved."""


class SubjectSearch(BaseModel):
    frames: list[MotionFrame]
    empty_s: float | None
    """When those regions show the background. None for a camera that moves."""


SubjectSearches = list[tuple[int, SubjectSearch]]
"""Each with its video."""


class Sighting(BaseModel):
    time_s: float
    name: str
    confidence: float
    box: Box
