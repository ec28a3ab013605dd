"""Job records in Redis, with their indexes. Each change of a record and its indexes is one transaction."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError
from redis import Redis, WatchError

from keyclip.engines.celery.due_schedule import Schedule
from keyclip.errors import Failure
from keyclip.schemas.job import JobRecord
from keyclip.schemas.source import Source

log = logging.getLogger(__name__)
T = TypeVar("T")

_UNFINISHED = "keyclip:unfinished"
# A step that was cancelled may write for a few seconds more.
_LAST_WRITE_S = 10

NO_SUCH_JOB = Failure(code="not_found", detail="There is no such job. GET /v1/jobs lists yours.")
QUEUE_FULL = Failure(code="queue_full", detail="The queue is full. Submit the job again after the time in Retry-After.")


def finished_channel(job_id: str) -> str:
    return f"keyclip:ended:{job_id}"


class Records:
    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis  # The library types each reply as possibly awaitable.
        self.finished = Schedule(redis, "keyclip:finished")
        """Job ids, by the time at which they ended."""
        self.trash = Schedule(redis, "keyclip:trash")
        """Prefixes of blobs to delete, unless a job that is added before then refers to them."""
        self.webhooks = Schedule(redis, "keyclip:webhooks")
        """Job ids, by the time of their webhook's next attempt."""

    def get(self, job_id: str) -> JobRecord | None:
        return _parse(self._redis.get(_job_key(job_id)))

    def get_many(self, job_ids: Sequence[str]) -> list[JobRecord]:
        stored = self._redis.mget(map(_job_key, job_ids)) if job_ids else []
        jobs = []
        for job_id, text in zip(job_ids, stored, strict=True):
            try:
                jobs.append(_parse(text))
            except ValidationError:  # One from a newer version must not hide the rest.
                log.warning("A job record cannot be read", extra={"job_id": job_id})
        return [job for job in jobs if job]

    def unfinished(self) -> list[JobRecord]:
        return self.get_many([job_id.decode() for job_id in self._redis.smembers(_UNFINISHED)])

    def is_unfinished(self, job_id: str) -> bool:
        return bool(self._redis.sismember(_UNFINISHED, job_id))

    def unfinished_count(self) -> int:
        return int(self._redis.scard(_UNFINISHED))

    def page(self, owner: str, cursor: str | None, size: int) -> tuple[list[JobRecord], str | None]:
        """An owner's jobs, the newest first, and the cursor of the next page."""
        found = self._redis.zrevrangebylex(
            _list_key(owner), f"({cursor}" if cursor else "+", "-", start=0, num=size + 1
        )
        places = [place.decode() for place in found[:size]]
        return self.get_many([place.partition("-")[2] for place in places]), places[-1] if len(found) > size else None

    def check_room(self, owner: str, idempotency_key: str | None, most_unfinished: int) -> None:
        """A repeated request adds no job, so it needs no room."""
        repeated = idempotency_key and self._redis.exists(_request_key(owner, idempotency_key))
        if self.unfinished_count() >= most_unfinished and not repeated:
            raise QUEUE_FULL.error()

    def stored_copy(self, owner: str, source: Source) -> Source | None:
        """The copy of this video that `add` would have a job share."""
        content = self._redis.get(_content_key(owner, source))
        return source.model_copy(update={"content": content.decode()}) if content else None

    def stop_sharing(self, owner: str, source: Source) -> None:
        self._redis.delete(_content_key(owner, source))

    def is_in_use(self, source: Source) -> bool:
        return bool(self._redis.exists(_users_key(source)))

    def add(self, job: JobRecord, most_unfinished: int) -> JobRecord:
        """Store a job, or return the one that its idempotency key already made.

        If its owner has sent the same video before, the job shares that copy and its features.
        """
        request_key = _request_key(job.owner, job.idempotency_key or job.id)
        content_keys = [_content_key(job.owner, one.source) for one in job.inputs]
        parent_key = _job_key(job.parent_id or job.id)

        def attempt(transaction: Any) -> JobRecord:
            # The job's own id is there if Redis took the transaction, and its reply was lost.
            earlier_id = (transaction.get(request_key) or job.id.encode()).decode()
            if earlier := _parse(transaction.get(_job_key(earlier_id))):
                return earlier
            if transaction.scard(_UNFINISHED) >= most_unfinished:
                raise QUEUE_FULL.error()
            if job.parent_id and not transaction.exists(parent_key):  # Its videos may have gone with it.
                raise NO_SUCH_JOB.error()
            added = job.model_copy(deep=True)
            shared = {key: found.decode() for key in content_keys if (found := transaction.get(key))}
            transaction.multi()
            for key, one in zip(content_keys, added.inputs, strict=True):
                if not job.parent_id:
                    one.source.content = shared.setdefault(key, one.source.content)
                    transaction.set(key, one.source.content)
                transaction.sadd(_users_key(one.source), job.id)
                self.trash.within(transaction).remove(one.source.video_prefix)
            transaction.zadd(_list_key(job.owner), {_place(job): 0})
            transaction.sadd(_UNFINISHED, job.id)
            transaction.set(_job_key(job.id), added.model_dump_json())
            if job.idempotency_key:
                transaction.set(request_key, job.id)
            return added

        return self._atomically(attempt, request_key, *content_keys, parent_key, _UNFINISHED)

    def update(self, job_id: str, change: Callable[[JobRecord], T]) -> tuple[JobRecord, T] | None:
        """`change` runs again if another process got there first. A finished job stays as it is."""

        def attempt(transaction: Any) -> tuple[JobRecord, T] | None:
            if (job := _parse(transaction.get(_job_key(job_id)))) is None:
                return None
            was_finished, result = job.finished, change(job)
            if not was_finished:
                transaction.multi()
                transaction.set(_job_key(job_id), job.model_dump_json())
                if job.finished:
                    self._index_as_finished(transaction, job)
            return job, result

        return self._atomically(attempt, _job_key(job_id))

    def delete(self, job: JobRecord) -> list[str]:
        """Remove a job. Returns the prefixes that only it referred to, which are in the trash too."""
        sources = [one.source for one in job.inputs]

        def attempt(transaction: Any) -> list[str]:
            unshared = [source for source in sources if transaction.smembers(_users_key(source)) == {job.id.encode()}]
            prefixes = [job.files_prefix, job.scratch_key]
            transaction.multi()
            transaction.delete(_job_key(job.id), _request_key(job.owner, job.idempotency_key or job.id))
            for source in unshared:
                prefixes += [source.video_prefix, source.features_prefix]
                transaction.delete(_content_key(job.owner, source))
            for source in sources:
                transaction.srem(_users_key(source), job.id)
            transaction.srem(_UNFINISHED, job.id)
            transaction.zrem(_list_key(job.owner), _place(job))
            for schedule in (self.finished, self.webhooks):
                schedule.within(transaction).remove(job.id)
            self.trash.within(transaction).add(prefixes, _LAST_WRITE_S)
            transaction.publish(finished_channel(job.id), "deleted")
            return prefixes

        return self._atomically(attempt, *map(_users_key, sources))

    def _atomically(self, attempt: Callable[[Any], T], *watched: str) -> T:
        with self._redis.pipeline() as transaction:
            while True:
                with suppress(WatchError):
                    transaction.watch(*watched)
                    result = attempt(transaction)
                    transaction.execute()
                    return result

    def _index_as_finished(self, transaction: Any, job: JobRecord) -> None:
        transaction.srem(_UNFINISHED, job.id)
        self.finished.within(transaction).add([job.id])
        self.trash.within(transaction).add([job.scratch_key], _LAST_WRITE_S)
        if job.webhook_url:
            self.webhooks.within(transaction).add([job.id])
        transaction.publish(finished_channel(job.id), job.status)


def _parse(stored: bytes | None) -> JobRecord | None:
    return JobRecord.model_validate_json(stored) if stored else None


def _job_key(job_id: str) -> str:
    return f"keyclip:job:{job_id}"


def _list_key(owner: str) -> str:
    return f"keyclip:jobs-of:{owner}"


def _place(job: JobRecord) -> str:
    """Sorts by time as text, and is the listing's cursor."""
    return f"{job.created_at:%Y%m%d%H%M%S%f}-{job.id}"


def _request_key(owner: str, idempotency_key: str) -> str:
    return f"keyclip:request:{owner}:{idempotency_key}"


def _content_key(owner: str, source: Source) -> str:
    """By owner, so that a quick answer tells no one what another has uploaded."""
    return f"keyclip:content:{owner}:{source.fingerprint}"


def _users_key(source: Source) -> str:
    return f"keyclip:users-of:{source.content}"
