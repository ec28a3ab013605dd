"""Notes where the picture holds still, from the samples that the feature pass decodes anyway."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO, NamedTuple, Self

import cv2
import numpy as np

from keyclip.arrays import Ints, Mask, Pixels, load_arrays, pack_arrays
from keyclip.schemas.features import GRID
from keyclip_features.slides.cells import as_pixels, changed_cells, widened
from keyclip_features.slides.ink import Look, look_of


@dataclass(frozen=True)
class StillTuning:
    """A still lasts as long as its cells either move or show what they first showed.

    Attributes:
        busy_share: A second in which more of the cells change belongs to no still.
        sustained_s: A cell that moves for this long shows a camera or a film. A fade is over sooner.
        longest_fade_s: A change that takes no longer is dated to its middle, and any other to its end.
    """

    busy_share: float = 0.4
    sustained_s: int = 3
    longest_fade_s: float = 2


TUNING = StillTuning()


@dataclass
class Still:
    start_s: float
    end_s: float
    time_ms: int
    """When it is calmest."""
    png: bytes
    """The small grey picture. Hours of stills fit in memory only so."""
    unsettled: Mask
    """The cells that never held still, or kept moving for a while."""
    look: Look

    @property
    def grey(self) -> Pixels:
        return np.asarray(cv2.imdecode(np.frombuffer(self.png, np.uint8), cv2.IMREAD_GRAYSCALE))


class Change(NamedTuple):
    """From one sample to the next."""

    cells: float = 0
    time_s: float = 0


@dataclass(frozen=True)
class Stills:
    stills: list[Still]
    sustained_s: Ints
    """For each cell, the seconds in which it kept moving beside print or a drawing."""
    edge_changes: tuple[Change, Change] = (Change(), Change())
    """The largest in a chunk's first second, and in its last. Chunks start at keyframes, and so often at a change."""

    def to_bytes(self) -> bytes:
        facts = [(still.start_s, still.end_s, still.time_ms, still.look, len(still.png)) for still in self.stills]
        return pack_arrays(
            {
                "facts": np.array(facts, float).reshape(-1, 5),
                "pngs": np.frombuffer(b"".join(still.png for still in self.stills), np.uint8),
                "unsettled": np.array([still.unsettled for still in self.stills], bool),
                "sustained_s": self.sustained_s,
                "edge_changes": np.array(self.edge_changes, float),
            }
        )

    @classmethod
    def from_file(cls, file: BinaryIO) -> Self:
        arrays = load_arrays(file)
        pngs = np.split(arrays["pngs"], arrays["facts"][:, -1].cumsum().astype(int))
        stills = [
            Still(start_s, end_s, int(time_ms), png.tobytes(), unsettled, Look(int(look)))
            for (start_s, end_s, time_ms, look, _), png, unsettled in zip(
                arrays["facts"].tolist(), pngs, arrays["unsettled"], strict=False
            )
        ]
        opening, closing = map(Change._make, arrays["edge_changes"].tolist())
        return cls(stills, arrays["sustained_s"], (opening, closing))


class _OpenStill:
    """Each cell of its picture is taken from the first second in which that cell held still."""

    def __init__(self, start_s: float, grey: Pixels) -> None:
        self.start_s, self.end_s, self.grey = start_s, start_s, grey.copy()
        self.known, self.sustained_s = np.zeros(GRID, bool), np.zeros(GRID, int)
        self._calmest_s, self._fewest_moving = start_s, math.inf

    def extend(self, end_s: float, shown_s: float, grey: Pixels, moving: Mask) -> None:
        if (settled := ~self.known & ~moving).any():
            np.copyto(self.grey, grey, where=as_pixels(settled, grey.shape))
            self.known |= settled
        if moving.sum() <= self._fewest_moving:
            self._calmest_s, self._fewest_moving = shown_s, int(moving.sum())
        self.end_s = end_s

    @cached_property
    def first_look(self) -> Look:
        return look_of(self.grey, ~self.known)

    def closed(self) -> Still:
        unsettled = ~self.known | (self.sustained_s > 0)
        png = cv2.imencode(".png", self.grey)[1].tobytes()
        time_ms = math.ceil(self._calmest_s * 1000)
        return Still(self.start_s, self.end_s, time_ms, png, unsettled, look_of(self.grey, unsettled))


class StillFinder:
    """Takes a chunk's seconds in order."""

    def __init__(self, start_s: float) -> None:
        self._stills: list[Still] = []
        self._open: _OpenStill | None = None
        self._last: tuple[float, Pixels] | None = None
        self._changed_from_s, self._changed_until_s = np.full((2, *GRID), float(start_s))
        self._just_changed = np.zeros(GRID, bool)
        self._largest_changes: list[Change] = []
        """Those of the first second and of the latest."""
        self._busy = np.ones(GRID, bool)
        self._moving_for_s, self._sustained_s = np.zeros(GRID, int), np.zeros(GRID, int)

    @property
    def shows_print(self) -> bool:
        """Whether the latest second does."""
        return self._open is not None and self._open.first_look == Look.PRINT

    def add(self, second: int, samples: Sequence[tuple[float, Pixels]], latest: Pixels) -> None:
        """`samples` are the second's times and grey pictures. With none, it shows the `latest` one still."""
        if self._last is None or self._last[1].shape != latest.shape:  # Damage at the start has a stand-in picture.
            self._open, self._last = None, samples[0] if samples else (second, latest)
        first = self._last
        changes = self._count_changes(first[1], samples)
        self._last = samples[-1] if samples else (second, first[1])
        self._moving_for_s = np.where(widened(changes > 1), self._moving_for_s + 1, 0)
        if np.count_nonzero(changes) > TUNING.busy_share * changes.size:
            self._close()
            self._busy, self._moving_for_s[:] = changes > 0, 0
            return
        grey, moving = self._last[1], widened(changes > 0)
        new = ~moving & (changed_cells(self._open.grey, grey) & self._open.known if self._open else self._busy)
        if self._open is None or new.any():
            start_s = self._time_of_change_s(new) if new.any() else second
            self._close()
            self._open = _OpenStill(start_s, grey)
        self._open.extend(second + 1, max(first[0], 0), grey, moving)
        self._open.sustained_s += self._moving_for_s >= TUNING.sustained_s

    def finish(self) -> Stills:
        self._close()
        return Stills(self._stills, self._sustained_s, (self._largest_changes[0], self._largest_changes[-1]))

    def _count_changes(self, first: Pixels, samples: Sequence[tuple[float, Pixels]]) -> Ints:
        changes, before, largest = np.zeros(GRID, int), first, Change()
        for time_s, grey in samples:
            if grey is not before:
                changed = changed_cells(before, grey)
                changes += changed
                self._changed_from_s[changed & ~self._just_changed] = self._changed_until_s[changed] = time_s
                self._just_changed, largest = changed, max(largest, Change(int(changed.sum()), time_s))
            before = grey
        self._largest_changes[1:] = [largest]
        if before is not first:  # A slow fade is too faint from one sample to the next.
            faded = changed_cells(first, before) & (changes == 0)
            changes[faded] = 1
            self._changed_from_s[faded] = self._changed_until_s[faded] = samples[0][0]
        return changes

    def _time_of_change_s(self, cells: Mask) -> float:
        from_s, until_s = (
            float(np.median(times_s[cells])) for times_s in (self._changed_from_s, self._changed_until_s)
        )
        return (from_s + until_s) / 2 if until_s - from_s <= TUNING.longest_fade_s else until_s

    def _close(self) -> None:
        if self._open is None:
            return
        still, grey = self._open.closed(), self._open.grey
        if still.look != Look.PHOTO:
            self._sustained_s += self._open.sustained_s
        self._open = None
        last = self._stills[-1] if self._stills else None
        # A camera's view would be stored again after each passer-by.
        if last and last.look == still.look == Look.PHOTO and changed_cells(last.grey, grey).mean() < TUNING.busy_share:
            last.end_s, last.unsettled = still.end_s, last.unsettled | still.unsettled | changed_cells(last.grey, grey)
        else:
            self._stills.append(still)
