"""Which requests a study makes. They follow from its plan alone, so a stopped study can go on."""

import random
import uuid
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

Profile = Literal["paper", "short", "concurrent"]

DEFAULT_REQUESTS: dict[Profile, int] = {"paper": 1000, "short": 1000, "concurrent": 420}
LENGTHS_S: dict[Profile, tuple[int, int]] = {"paper": (30, 600), "short": (5, 15), "concurrent": (5, 15)}
BEAM_WIDTHS = (1, 3, 5, 10)


class Draw(NamedTuple):
    """One request."""

    number: int
    users: int
    video_s: float
    beam_width: int


class RequestPlan(BaseModel):
    format: Literal[1] = 1
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    profile: Profile
    requests: int
    seed: int = 0
    footage: Path | None = None
    height: int = 720
    longest_s: int
    machines: list[str] = []
    """Each that has run a part of the study."""

    @property
    def job_prefix(self) -> str:
        """Begins the name of each of its jobs, and of no one else's."""
        return f"study-{self.id}-"

    def differences(self, other: RequestPlan) -> list[str]:
        """What keeps one from going on with the other. More requests only lengthen a sequential study."""
        free = {"id", "machines"} | ({"requests"} if self.profile != "concurrent" else set())
        return [
            name
            for name in RequestPlan.model_fields
            if name not in free and getattr(self, name) != getattr(other, name)
        ]

    def levels(self) -> list[list[Draw]]:
        """The requests, by the number of users that make them."""
        if self.profile != "concurrent":
            widths = BEAM_WIDTHS * self.requests
            return [[Draw(index + 1, 1, self._length_s(index), widths[index]) for index in range(self.requests)]]
        # Users double for as long as each gets a request. All levels have the same lengths, so that they compare.
        count = 1
        while self.requests // (count + 1) >= 2**count:
            count += 1
        levels, numbers = [], range(1, self.requests + 1)
        for level in range(count):
            share = numbers[self.requests * level // count : self.requests * (level + 1) // count]
            levels.append([Draw(number, 2**level, self._length_s(index), 1) for index, number in enumerate(share)])
        return levels

    def _length_s(self, index: int) -> float:
        return random.Random(f"length {self.seed} {index}").uniform(LENGTHS_S[self.profile][0], self.longest_s)
