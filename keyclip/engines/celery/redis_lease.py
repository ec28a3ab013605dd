"""A claim that one process on any host has at a time. It runs out unless its holder lives and can reach Redis."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import Redis
from redis.exceptions import LockError

from keyclip.engines.celery.repeating_thread import repeat
from keyclip.errors import KeyclipError

LEASE_S = 10
_RENEW_EVERY_S = 1
_RETRY_S = 0.02


class LeaseLostError(KeyclipError):
    def __init__(self) -> None:
        super().__init__("canceled", "The work has been stopped, or has passed to another process.")


class Lease:
    """For one use. Its holder calls `confirm` before each change that it makes outside Redis."""

    def __init__(self, redis: Redis, key: str) -> None:
        self._lock = redis.lock(key, LEASE_S, _RETRY_S, thread_local=False)
        self._renewing = threading.Lock()
        self._renewed_s = 0.0
        self._is_over = False

    @contextmanager
    def held(self, wait_s: float = 0) -> Iterator[bool]:
        """False if another still has it after the wait."""
        self._renewed_s = time.monotonic()
        if not self._lock.acquire(blocking_timeout=wait_s):
            yield False
            return
        stop = repeat(self._keep, _RENEW_EVERY_S)
        try:
            yield True
        finally:
            stop.set()
            with self._renewing, suppress(LockError):
                self._is_over = True
                self._lock.release()

    def is_held(self) -> bool:
        """True means for half a lease more, at least. Cut off from Redis, this waits until it can ask again."""
        while not self._is_over and time.monotonic() - self._renewed_s > LEASE_S / 2:
            self._renew()
        return not self._is_over

    def confirm(self) -> None:
        if not self.is_held():
            raise LeaseLostError

    def _keep(self) -> None:
        self._renew()

    def _renew(self) -> None:
        with self._renewing:
            asked_s = time.monotonic()
            self._is_over = self._is_over or not self._extend()
            self._renewed_s = asked_s

    def _extend(self) -> bool:
        with suppress(LockError):
            return bool(self._lock.reacquire())
        return False


def lock_named(redis: Redis, name: str) -> Lease:
    return Lease(redis, f"keyclip:lock:{name}")
