"""Connections to Redis, and results that pass through it from step to step."""

from redis import Redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from keyclip.errors import KeyclipError
from keyclip.settings import Settings

TIMEOUT_S = 5


def redis_url(settings: Settings) -> str:
    if settings.redis_url is None:
        raise KeyclipError("invalid_setting", "Set KEYCLIP_REDIS_URL, or use `keyclip serve`, which starts a Redis.")
    return settings.redis_url


def connect(settings: Settings, *, patient: bool) -> Redis:
    """A patient client waits out a restart of Redis, as workers should. The gateway would rather answer 503."""
    retry = Retry(ConstantBackoff(0.5), retries=-1) if patient else Retry(ConstantBackoff(0), retries=1)
    return Redis.from_url(redis_url(settings), socket_timeout=TIMEOUT_S, socket_connect_timeout=TIMEOUT_S, retry=retry)


class RedisHandoff:
    """One hash per job, so that deleting its results needs no search."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def read(self, key: str) -> bytes:
        prefix, _, name = key.rpartition("/")
        if not isinstance(data := self._redis.hget(f"keyclip:{prefix}", name), bytes):
            raise KeyError(key)
        return data

    def write(self, key: str, data: bytes) -> None:
        prefix, _, name = key.rpartition("/")
        self._redis.hset(f"keyclip:{prefix}", mapping={name: data})

    def delete_under(self, prefix: str) -> None:
        self._redis.unlink(f"keyclip:{prefix}")
