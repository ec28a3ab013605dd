"""Limits work that can wait to a share of the time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class TimeShare:
    def __init__(self, share: float, most_saved_s: float) -> None:
        """Unused time is saved up, so that a rare need is met at once."""
        self._share, self._most_saved_s = share, most_saved_s
        self._saved_s, self._counted_s = most_saved_s, time.monotonic()

    @property
    def has_time(self) -> bool:
        return self._count() > 0

    @contextmanager
    def spent(self) -> Iterator[None]:
        self._count()
        started_s = time.monotonic()
        try:
            yield
        finally:
            self._saved_s -= time.monotonic() - started_s

    def _count(self) -> float:
        before_s, self._counted_s = self._counted_s, time.monotonic()
        self._saved_s = min(self._saved_s + self._share * (self._counted_s - before_s), self._most_saved_s)
        return self._saved_s
