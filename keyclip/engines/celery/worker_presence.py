"""Which worker processes are ready, and with which code and models."""

import json
from typing import Any

from redis import Redis

from keyclip.engines.celery.repeating_thread import BEAT_S
from keyclip.pipeline.recipe import Recipe
from keyclip.schemas.job import SERVICES, Service

_PRESENCE_S = 3 * BEAT_S


class Presence:
    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis

    def announce(self, service: Service, process_id: str, recipe: Recipe) -> None:
        """Say that a process has its models loaded. That holds for a few beats."""
        key, now_s = _key(service), self._clock_s()
        member = json.dumps([process_id, recipe])
        self._redis.pipeline().zadd(key, {member: now_s + _PRESENCE_S}).zremrangebyscore(key, 0, now_s).execute()

    def withdraw(self, service: Service, process_id: str, recipe: Recipe) -> None:
        self._redis.zrem(_key(service), json.dumps([process_id, recipe]))

    def forget_all(self) -> None:
        """For when no worker can be running, though some that were killed have not yet run out."""
        self._redis.delete(*map(_key, SERVICES))

    def ready_processes(self, service: Service) -> int:
        return int(self._redis.zcount(_key(service), self._clock_s(), "+inf"))

    def recipes(self, *services: Service) -> list[Recipe]:
        """Of each ready process, the one that was heard of last coming last."""
        requests, now_s = self._redis.pipeline(transaction=False), self._clock_s()
        for service in services:
            requests.zrangebyscore(_key(service), now_s, "+inf")
        return [json.loads(member)[1] for members in requests.execute() for member in members]

    def offered_recipe(self) -> Recipe:
        """It lacks the models of any service that has no ready process."""
        return {name: version for recipe in self.recipes(*SERVICES) for name, version in recipe.items()}

    def _clock_s(self) -> float:
        """Redis's, because the hosts' clocks may differ."""
        seconds, microseconds = self._redis.time()
        return float(seconds + microseconds / 1e6)


def _key(service: Service) -> str:
    return f"keyclip:workers:{service}"
