"""Work that a process does at intervals, in the background."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

BEAT_S = 2


def repeat(action: Callable[[], object], every_s: float = BEAT_S) -> threading.Event:
    """Act now and after each interval, until the returned event is set."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.is_set():
            try:
                action()
            except Exception as error:
                log.warning("%s failed, and will be tried again: %r", action.__name__, error)
            stop.wait(every_s)

    threading.Thread(target=loop, daemon=True).start()
    return stop
