"""Runs a costly measure once in a period, and only when the picture differs from the one that it last saw."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from keyclip.arrays import Floats, Pixels
from keyclip_features.thumbnail_changes import steps_levels

# After this long, every cell counts as the calmest does.
_LONGEST_TOLERATED_S = 20
_BATCH = 16


class View(NamedTuple):
    """What tells whether a second shows anything new."""

    second: int
    thumbnail: Pixels
    tolerance_levels: Floats
    """For each cell. They are high where noise is, or a webcam's inset beside a slide."""


class PeriodicMeasure:
    def __init__(self, measure: Callable[[Sequence[Pixels]], list[Floats]], every_s: int, start_s: int) -> None:
        self._measure, self._every_s = measure, every_s
        self._period = (start_s - 1) // every_s  # One that has begun is the work of the chunk before.
        self._last: View | None = None
        self._waiting: list[Pixels] = []
        self._results: list[Floats] = []
        self._result_indexes: list[int] = []
        self.seconds: list[int] = []
        """Those that have a row."""

    def add(self, rgb: Pixels, view: View) -> None:
        if view.second // self._every_s == self._period:
            return
        self._period = view.second // self._every_s
        if self._is_new(view):
            self._last = view
            self._waiting.append(rgb)
        self.seconds.append(view.second)
        self._result_indexes.append(len(self._results) + len(self._waiting) - 1)
        if len(self._waiting) == _BATCH:
            self._run()

    def finish(self) -> list[Floats]:
        """A row for each of `seconds`."""
        self._run()
        return [self._results[index] for index in self._result_indexes]

    def _run(self) -> None:
        if self._waiting:
            self._results += self._measure(self._waiting)
            self._waiting = []

    def _is_new(self, view: View) -> bool:
        if self._last is None:
            return True
        is_recent = view.second - self._last.second < _LONGEST_TOLERATED_S
        tolerance_levels = view.tolerance_levels if is_recent else view.tolerance_levels.min()
        return bool((steps_levels(self._last.thumbnail, view.thumbnail) > tolerance_levels).any())
