"""Things that fall due, in a Redis sorted set. Any number of processes can work through one."""

import time
from collections.abc import Iterable
from typing import Any

from redis import Redis


class Schedule:
    def __init__(self, redis: Redis, key: str) -> None:
        self._redis: Any = redis
        self._key = key

    def within(self, transaction: Redis) -> Schedule:
        return Schedule(transaction, self._key)

    def add(self, members: Iterable[str], after_s: float = 0) -> None:
        if due := dict.fromkeys(members, time.time() + after_s):
            self._redis.zadd(self._key, due)

    def put_off(self, member: str, by_s: float) -> None:
        """One that has been removed meanwhile stays so."""
        self._redis.zadd(self._key, {member: time.time() + by_s}, xx=True)

    def remove(self, member: str) -> None:
        self._redis.zrem(self._key, member)

    def due(self, since_s: float = 0, most: int = 100) -> list[str]:
        """The first that have been due for this long."""
        found = self._redis.zrangebyscore(self._key, "-inf", time.time() - since_s, start=0, num=most)
        return [member.decode() for member in found]

    def claim(self, member: str, for_s: float) -> bool:
        """True for one process only. Unless that one removes the member in time, it falls due again."""

        def attempt(transaction: Any) -> bool:
            due_s = transaction.zscore(self._key, member)
            transaction.multi()
            if is_due := due_s is not None and due_s <= time.time():
                self.within(transaction).put_off(member, for_s)
            return is_due

        return bool(self._redis.transaction(attempt, self._key, value_from_callable=True))
