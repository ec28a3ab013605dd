"""Notes of what the search index has yet to learn. Each is written in the transaction that ends or deletes a job."""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from redis import Redis

_OWNERS = "keyclip:search:owners"


class Change(NamedTuple):
    job_id: str
    content: str = ""
    """One of the videos of a job that was deleted. Empty for a job that has ended."""


class SearchChanges:
    def __init__(self, redis: Redis) -> None:
        """`redis` may be a transaction."""
        self._redis: Any = redis

    def add(self, owner: str, changes: Iterable[Change], *, is_urgent: bool = True) -> None:
        if noted := dict.fromkeys(map(" ".join, changes), time.time() if is_urgent else 0):
            self._redis.sadd(_OWNERS, owner)
            self._redis.zadd(_key(owner), noted)

    def newest(self, owner: str, most: int) -> list[Change]:
        return [Change(*noted.decode().split(" ")) for noted in self._redis.zrevrange(_key(owner), 0, most - 1)]

    def remove(self, owner: str, changes: Iterable[Change]) -> None:
        if noted := list(map(" ".join, changes)):
            self._redis.zrem(_key(owner), *noted)

    def count(self, owner: str) -> int:
        return int(self._redis.zcard(_key(owner)))

    def owners(self) -> list[str]:
        """All that have ever had a change."""
        return [owner.decode() for owner in self._redis.smembers(_OWNERS)]


def _key(owner: str) -> str:
    return f"keyclip:search:changes:{owner}"
