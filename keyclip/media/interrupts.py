"""Puts off Ctrl-C while PyAV works. Raised in one of its callbacks, it would be lost and leave a broken file."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def interrupts_deferred() -> Iterator[Callable[[], None]]:
    """Gives a function to call wherever it is safe to stop. The block's end is such a place too."""
    received: list[int] = []

    def stop_if_asked() -> None:
        if received:
            raise KeyboardInterrupt

    # Handlers run in the main thread alone.
    candidates = signal.valid_signals() if threading.current_thread() is threading.main_thread() else ()
    numbers = [number for number in candidates if signal.getsignal(number) is signal.default_int_handler]
    for number in numbers:
        signal.signal(number, lambda own, _frame: received.append(own))
    try:
        yield stop_if_asked
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
        stop_if_asked()
