"""Stops the clock of the decoder's deadline: a wait for the store or for Redis is no hung decoder."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deadline_paused() -> Iterator[None]:
    deadline_in_s, _ = signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        yield
    finally:
        if deadline_in_s:
            signal.setitimer(signal.ITIMER_REAL, deadline_in_s)
