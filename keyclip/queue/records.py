"""Job records in Redis, and the results that pass between a job's steps."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from redis import Redis, WatchError
from redis.backoff import ConstantBackoff
from redis.client import Pipeline
from redis.retry import Retry

from keyclip.errors import KeyclipError
from keyclip.job import JobRecord
from keyclip.settings import Settings

T = TypeVar("T")

_UNFINISHED = "keyclip:unfinished"
TIMEOUT_S = 5


def redis_url(settings: Settings) -> str:
    if settings.redis_url is None:
        raise KeyclipError("invalid_setting", "Set KEYCLIP_REDIS_URL, or use `keyclip serve`, which starts a Redis.")
    return settings.redis_url


def connect(settings: Settings, *, patient: bool) -> Redis:
    """A patient client waits out a restart of Redis, as workers should. The gateway would rather answer 503."""
    retry = Retry(ConstantBackoff(0.5), retries=-1) if patient else Retry(ConstantBackoff(0), retries=1)
    return Redis.from_url(redis_url(settings), socket_timeout=TIMEOUT_S, socket_connect_timeout=TIMEOUT_S, retry=retry)


def finished_channel(job_id: str) -> str:
    return f"keyclip:finished:{job_id}"


class Records:
    def __init__(self, redis: Redis) -> None:
        self.redis = redis

    def get(self, job_id: str) -> JobRecord | None:
        return _parse(self.redis.get(_key(job_id)))

    def add(self, job: JobRecord) -> None:
        with self.redis.pipeline() as transaction:
            _store(transaction, job)
            transaction.execute()

    def update(self, job_id: str, change: Callable[[JobRecord], T]) -> tuple[JobRecord, T] | None:
        """Change a record atomically. `change` runs again if another process got there first."""

        with self.redis.pipeline() as transaction:
            while True:
                with suppress(WatchError):
                    transaction.watch(_key(job_id))  # type: ignore[no-untyped-call]
                    if (job := _parse(transaction.get(_key(job_id)))) is None:
                        return None
                    result = change(job)
                    transaction.multi()
                    _store(transaction, job)
                    transaction.execute()
                    return job, result

    def unfinished(self) -> list[JobRecord]:
        ids = cast("set[bytes]", self.redis.smembers(_UNFINISHED))
        stored = cast("list[object]", self.redis.mget([_key(job_id.decode()) for job_id in ids])) if ids else []
        return [job for text in stored if (job := _parse(text))]


def _key(job_id: str) -> str:
    return f"keyclip:job:{job_id}"


def _parse(stored: object) -> JobRecord | None:
    return JobRecord.model_validate_json(stored) if isinstance(stored, bytes) else None


def _store(transaction: Pipeline, job: JobRecord) -> None:
    transaction.set(_key(job.id), job.model_dump_json())
    if job.finished:
        transaction.srem(_UNFINISHED, job.id)
        transaction.publish(finished_channel(job.id), job.status)
    else:
        transaction.sadd(_UNFINISHED, job.id)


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
