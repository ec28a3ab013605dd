"""The one budget filler. Highlights, sentences and a query's matches all go through it, from any number of videos."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

EPSILON_S = 1e-6
_PROMISED_SHARE, _PROMISED_S = 0.1, 1


def length_tolerance_s(total_s: float) -> float:
    """By how much clips may miss a length, if there is that much worth keeping."""
    return max(_PROMISED_SHARE * total_s, _PROMISED_S)


def whole_seconds(length_s: float) -> int:
    return math.floor(length_s + EPSILON_S)


class Cost(NamedTuple):
    length_s: float
    clips: int = 1
    """0 for what lengthens a clip, and -1 for what joins two."""


@dataclass
class Budget:
    """What is left to spend, on all the videos together."""

    spare_s: float
    spare_clips: float = math.inf

    def affords(self, cost: Cost) -> bool:
        return cost.length_s <= self.spare_s + EPSILON_S and cost.clips <= self.spare_clips

    def spend(self, cost: Cost) -> None:
        self.spare_s -= cost.length_s
        self.spare_clips -= cost.clips


class Candidates(Protocol):
    """What a strategy offers, numbered from 0. Each candidate lies within one video."""

    def __len__(self) -> int: ...

    def value(self, index: int) -> float:
        """Given what has been taken. It may fall as more is taken, but never rise."""

    def cost(self, index: int) -> Cost | None:
        """None if it is ruled out, as by an overlap."""

    def take(self, index: int) -> Iterable[int]:
        """Returns the candidates that are to be offered again."""


class BudgetFiller:
    """Takes the most valuable candidate that fits, again and again. Of equals it takes the first.

    This is the lazy greedy algorithm: values only fall, so a candidate whose fresh value still leads the older values
    of the rest is the best, and those need no fresh look.
    """

    def __init__(self, candidates: Candidates, budget: Budget) -> None:
        self._candidates, self._budget = candidates, budget
        self._queue = [(-math.inf, index) for index in range(len(candidates))]

    def fill(self, leave_s: float = 0) -> None:
        """Until nothing fits, or no more than `leave_s` is left."""
        while self._budget.spare_s > leave_s and self.take_best():
            pass

    def take_best(self, *, even_if_too_long: bool = False) -> bool:
        """False if nothing fits."""
        while self._queue:
            _, index = heapq.heappop(self._queue)
            fresh = -self._candidates.value(index), index
            if self._queue and fresh > self._queue[0]:
                heapq.heappush(self._queue, fresh)
            elif (cost := self._candidates.cost(index)) and (even_if_too_long or self._budget.affords(cost)):
                self._budget.spend(cost)
                for offered_again in self._candidates.take(index):
                    heapq.heappush(self._queue, (-math.inf, offered_again))
                return True
        return False
