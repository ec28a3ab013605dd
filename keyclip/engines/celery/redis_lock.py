"""A lock that processes on any host share, and that a dead one loses by itself."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import Redis
from redis.exceptions import LockError

from keyclip.engines.celery.repeating_thread import BEAT_S, repeat

_LEASE_S = 5 * BEAT_S
_RETRY_S = 0.02


@contextmanager
def locked(redis: Redis, name: str, wait_s: float = 0) -> Iterator[bool]:
    """False if another still has it after the wait."""
    lock = redis.lock(f"keyclip:lock:{name}", _LEASE_S, _RETRY_S, blocking_timeout=wait_s, thread_local=False)
    if not lock.acquire():
        yield False
        return

    def renew_lock() -> None:
        with suppress(LockError):  # It has just been released.
            lock.reacquire()

    stop = repeat(renew_lock)
    try:
        yield True
    finally:
        stop.set()
        with suppress(LockError):
            lock.release()
