"""Job records in Redis, with their indexes. Each change of a record and its indexes is one transaction.

A job's state, inputs, summary and tasks have a key each, so that a task reads and writes only a little.
"""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from redis import Redis, WatchError

from keyclip.engines.celery.due_schedule import Schedule
from keyclip.engines.celery.job_migration import from_format_1, is_format_1
from keyclip.engines.celery.job_videos import JobVideos
from keyclip.engines.celery.search_changes import Change, SearchChanges
from keyclip.errors import Failure
from keyclip.pipeline import state_machine
from keyclip.pipeline.task import Outcome, Task, TaskId
from keyclip.schemas.job import JobInputs, JobRecord, JobState, now, results_prefix, scratch_prefix
from keyclip.schemas.source import StoredFile
from keyclip.schemas.summary import Summary

log = logging.getLogger(__name__)

_UNFINISHED = "keyclip:unfinished"
# Those of the unfinished jobs that only measure a video for the search index. They take no room in the queue.
_INDEXING = "keyclip:unfinished-indexing"
_INDEXING_ID_END = "-indexing"
# A task that was cancelled may write for a few seconds more.
_LAST_WRITE_S = 10
# A write that was on its way when a network failed can arrive much later. No request to a store lasts this long.
_LATE_WRITE_S = 3600
_INPUTS_AT_ONCE = 200

NO_SUCH_JOB = Failure(code="not_found", detail="There is no such job. GET /v1/jobs lists yours.")
QUEUE_FULL = Failure(code="queue_full", detail="The queue is full. Submit the job again after the time in Retry-After.")


def finished_channel(job_id: str) -> str:
    return f"keyclip:ended:{job_id}"


def indexing_job_id(content: str) -> str:
    """A video has at most one such job, which goes with the video."""
    return content + _INDEXING_ID_END


def is_indexing_job(job_id: str) -> bool:
    return job_id.endswith(_INDEXING_ID_END)


class JobStore:
    def __init__(self, redis: Redis, on_end: Callable[[JobState], object] = lambda _job: None) -> None:
        """Of all the processes that see a job's end, `on_end` is called only in the one whose change ended it."""
        self._on_end = on_end
        self._redis: Any = redis  # The library types each reply as possibly awaitable.
        self.finished = Schedule(redis, "keyclip:finished")
        """Job ids, by the time at which they ended."""
        self.trash = Schedule(redis, "keyclip:trash")
        """Prefixes of blobs to delete, unless a job that is added before then refers to them."""
        self.webhooks = Schedule(redis, "keyclip:webhooks")
        """Job ids, by the time of their webhook's next attempt."""

    def get(self, job_id: str, *, with_summary: bool = True) -> JobRecord | None:
        keys = [_state_key(job_id), _inputs_key(job_id), *[_summary_key(job_id)] * with_summary]
        state, inputs, *summary = self._redis.mget(keys)
        if state and is_format_1(state):
            self._upgrade(job_id)
            return self.get(job_id, with_summary=with_summary)
        if not state:
            return None
        stored_summary = Summary.model_validate_json(summary[0]) if any(summary) else None
        return JobRecord(JobState.model_validate_json(state), JobInputs.model_validate_json(inputs), stored_summary)

    def get_many(self, job_ids: Sequence[str]) -> list[JobRecord]:
        """Without their summaries."""
        return _readable(job_ids, lambda job_id: self.get(job_id, with_summary=False))

    def existing(self, job_ids: Collection[str]) -> set[str]:
        states = self._redis.mget(map(_state_key, job_ids)) if job_ids else []
        return {job_id for job_id, state in zip(job_ids, states, strict=True) if state}

    def all_ids(self) -> Iterator[tuple[str, list[str]]]:
        """Each owner, with the ids of its jobs."""
        for key in self._redis.scan_iter(_list_key("*"), count=10_000):
            places = self._redis.zrange(key, 0, -1)
            yield key.decode().removeprefix(_list_key("")), [_id_in(place.decode()) for place in places]

    def users_of(self, content: str) -> list[str]:
        """The ids of the jobs on a video."""
        return [job_id.decode() for job_id in self._redis.smembers(_users_key(content))]

    def state(self, job_id: str) -> JobState | None:
        return self._parse_state(job_id, self._redis.get(_state_key(job_id)))

    def inputs(self, job_id: str) -> JobInputs | None:
        stored = self._redis.get(_inputs_key(job_id))
        return JobInputs.model_validate_json(stored) if stored else None

    def of_request(self, owner: str, idempotency_key: str) -> JobRecord | None:
        job_id = self._redis.get(_request_key(owner, idempotency_key))
        return self.get(job_id.decode()) if job_id else None

    def task(self, task_id: TaskId) -> Task | None:
        """None for planning, and for a task of an earlier step."""
        stored = self._redis.hget(_tasks_key(task_id.job_id), task_id.number)
        return Task.model_validate_json(stored) if stored else None

    def unfinished(self) -> list[JobState]:
        return self._states([job_id.decode() for job_id in self._redis.smembers(_UNFINISHED)])

    def is_unfinished(self, job_id: str) -> bool:
        return bool(self._redis.sismember(_UNFINISHED, job_id))

    def unfinished_count(self) -> int:
        """Of users' jobs."""
        unfinished, indexing = self._redis.pipeline().scard(_UNFINISHED).scard(_INDEXING).execute()
        return int(unfinished - indexing)

    def indexing_count(self) -> int:
        return int(self._redis.scard(_INDEXING))

    def page(self, owner: str, cursor: str | None, size: int) -> tuple[list[JobRecord], str | None]:
        """An owner's jobs, the newest first, and the cursor of the next page."""
        places = self._places_after(owner, cursor, size + 1)
        return self.get_many(list(map(_id_in, places[:size]))), places[size - 1] if len(places) > size else None

    def videos_by_job(self, owner: str, cursor: str | None) -> Iterator[tuple[str, str, JobVideos]]:
        """For each of an owner's jobs after the cursor, the newest first: its place, its id and its videos."""
        while places := self._places_after(owner, cursor, _INPUTS_AT_ONCE):
            by_id = {_id_in(place): place for place in places}
            yield from ((by_id[job_id], job_id, videos) for job_id, videos in self._videos(list(by_id)))
            cursor = places[-1]

    def cuts_of(self, videos: JobVideos) -> list[str]:
        """The ids of the jobs on just these videos, the newest first."""
        sharing = self._videos(self.users_of(videos.sources[0].content))
        job_ids = [job_id for job_id, others in sharing if others == videos]
        return [job.id for job in sorted(self._states(job_ids), key=_place, reverse=True)]

    def video_names(self, owner: str) -> dict[str, str]:
        """Those that the owner gave, by `JobVideos.id`."""
        return {video.decode(): name.decode() for video, name in self._redis.hgetall(_names_key(owner)).items()}

    def name_video(self, job: JobRecord, name: str | None) -> None:
        key, video_id = _names_key(job.state.owner), JobVideos.of(job).id
        if name:
            self._redis.hset(key, video_id, name)
        else:
            self._redis.hdel(key, video_id)

    def check_room(self, owner: str, idempotency_key: str | None, most_unfinished: int) -> None:
        """A repeated request adds no job, so it needs no room."""
        repeated = idempotency_key and self._redis.exists(_request_key(owner, idempotency_key))
        if self.unfinished_count() >= most_unfinished and not repeated:
            raise QUEUE_FULL.error()

    def stored_copy(self, owner: str, source: StoredFile) -> StoredFile | None:
        """The copy of this video that `add` would have a job share."""
        content = self._redis.get(_content_key(owner, source))
        return source.model_copy(update={"content": content.decode()}) if content else None

    def stop_sharing(self, owner: str, source: StoredFile) -> None:
        self._redis.delete(_content_key(owner, source))

    def is_in_use(self, source: StoredFile) -> bool:
        return bool(self._redis.exists(_users_key(source.content)))

    def add(self, record: JobRecord, most_unfinished: int) -> JobRecord:
        """Store a job, or return the one that its idempotency key already made.

        If its owner has sent the same video before, the job shares that copy and its artifacts.
        """
        job = record.state
        request_key = _request_key(job.owner, job.idempotency_key or job.id)
        content_keys = [_content_key(job.owner, source) for source in record.inputs.files]
        parent_key = _state_key(job.parent_id or job.id)

        def attempt(transaction: Any) -> JobRecord:
            # The job's own id is there if Redis took the transaction, and its reply was lost.
            if earlier := self.get((transaction.get(request_key) or job.id.encode()).decode()):
                return earlier
            if transaction.scard(_UNFINISHED) - transaction.scard(_INDEXING) >= most_unfinished:
                raise QUEUE_FULL.error()
            if job.parent_id and not transaction.exists(parent_key):  # Its videos may have gone with it.
                raise NO_SUCH_JOB.error()
            added = JobRecord(job, record.inputs.model_copy(deep=True), record.summary)
            shared = {key: found.decode() for key in content_keys if (found := transaction.get(key))}
            transaction.multi()
            for key, source in zip(content_keys, added.inputs.files, strict=True):
                if not job.parent_id:
                    source.content = shared.setdefault(key, source.content)
                    transaction.set(key, source.content)
                transaction.sadd(_users_key(source.content), job.id)
                self.trash.within(transaction).remove(source.video_prefix)
            transaction.zadd(_list_key(job.owner), {_place(job): 0})
            transaction.sadd(_UNFINISHED, job.id)
            _write(transaction, added)
            if job.idempotency_key:
                transaction.set(request_key, job.id)
            return added

        return self._atomically(attempt, request_key, *content_keys, parent_key, _UNFINISHED)

    def add_indexing_job(self, record: JobRecord) -> bool:
        """It takes the place of a finished one. False if one is at work, or if the video has gone."""
        job_id, users_key = record.state.id, _users_key(record.inputs.sources[0].content)

        def attempt(transaction: Any) -> bool:
            is_wanted = transaction.exists(users_key) and not transaction.sismember(_INDEXING, job_id)
            transaction.multi()
            if is_wanted:
                _write(transaction, record)
                transaction.sadd(_UNFINISHED, job_id).sadd(_INDEXING, job_id)
                for prefix in (scratch_prefix(job_id), _once_more(scratch_prefix(job_id))):
                    self.trash.within(transaction).remove(prefix)
            return bool(is_wanted)

        return self._atomically(attempt, users_key, _INDEXING)

    def update[T](self, job_id: str, change: Callable[[JobState], T]) -> tuple[JobState, T] | None:
        """`change` runs again if another process got there first. A finished job stays as it is."""
        return self._update(job_id, lambda job, _transaction: change(job))

    def finish(
        self, task_id: TaskId, outcome: Outcome, issue: Callable[[JobState], list[TaskId]]
    ) -> tuple[JobState, list[TaskId]] | None:
        """Take in an outcome with the tasks or the summary that it brings, and issue more. None if it came too late."""
        job_id = task_id.job_id
        numbered = outcome.plan.numbered(task_id) if outcome.plan else {}
        tasks = {number: task.model_dump_json() for number, task in numbered.items()}
        summary = outcome.summary.model_dump_json() if outcome.summary else None

        def change(job: JobState, transaction: Any) -> list[TaskId] | None:
            if not state_machine.finish(job, task_id, outcome, now()):
                return None
            if tasks:
                if job.step.in_background or not state_machine.has_background_work(job):
                    transaction.unlink(_tasks_key(job_id))
                transaction.hset(_tasks_key(job_id), mapping=tasks)
            if summary:
                transaction.set(_summary_key(job_id), summary)
            if outcome.other_inputs:
                transaction.set(_inputs_key(job_id), outcome.other_inputs.model_dump_json())
            return issue(job)

        job, issued = self._update(job_id, change) or (None, None)
        return None if job is None or issued is None else (job, issued)

    def delete(self, record: JobRecord) -> list[str]:
        """Remove a job. Returns the prefixes that only it referred to, which are in the trash too."""
        job, sources = record.state, record.inputs.files

        def attempt(transaction: Any) -> tuple[list[str], bool]:
            was_unfinished = transaction.sismember(_UNFINISHED, job.id)
            unshared = [
                source for source in sources if transaction.smembers(_users_key(source.content)) == {job.id.encode()}
            ]
            indexing = transaction.smembers(_INDEXING)
            prefixes = [results_prefix(job.id), scratch_prefix(job.id)]
            transaction.multi()
            _erase(transaction, job.id)
            transaction.delete(_request_key(job.owner, job.idempotency_key or job.id))
            for source in unshared:
                indexing_id = indexing_job_id(source.content)
                _erase(transaction, indexing_id)
                prefixes += [source.video_prefix, source.artifacts_prefix]
                prefixes += [scratch_prefix(indexing_id)] * (indexing_id.encode() in indexing)
                transaction.delete(_content_key(job.owner, source))
            if {video.content for video in record.inputs.sources} & {source.content for source in unshared}:
                transaction.hdel(_names_key(job.owner), JobVideos.of(record).id)
            for source in sources:
                transaction.srem(_users_key(source.content), job.id)
            SearchChanges(transaction).add(job.owner, (Change(job.id, source.content) for source in sources))
            transaction.zrem(_list_key(job.owner), _place(job))
            for schedule in (self.finished, self.webhooks):
                schedule.within(transaction).remove(job.id)
            self._throw_away(transaction, prefixes)
            transaction.publish(finished_channel(job.id), "deleted")
            return prefixes, was_unfinished

        users_keys = [_users_key(source.content) for source in sources]
        prefixes, was_unfinished = self._atomically(attempt, _INDEXING, _state_key(job.id), *users_keys)
        if was_unfinished:
            self._on_end(job.model_copy(update={"status": "canceled"}))
        return prefixes

    def _places_after(self, owner: str, cursor: str | None, count: int) -> list[str]:
        places = self._redis.zrevrangebylex(_list_key(owner), f"({cursor}" if cursor else "+", "-", start=0, num=count)
        return [place.decode() for place in places]

    def _states(self, job_ids: list[str]) -> list[JobState]:
        stored = dict(zip(job_ids, self._redis.mget(map(_state_key, job_ids)) if job_ids else [], strict=True))
        return _readable(job_ids, lambda job_id: self._parse_state(job_id, stored[job_id]))

    def _videos(self, job_ids: list[str]) -> Iterator[tuple[str, JobVideos]]:
        for job_id, stored in zip(job_ids, self._redis.mget(map(_inputs_key, job_ids)) if job_ids else [], strict=True):
            if stored:
                yield job_id, JobVideos.model_validate_json(stored)
            else:  # Reading it moves an earlier format's record on.
                yield from ((job_id, JobVideos.of(job)) for job in self.get_many([job_id]))

    def _update[T](self, job_id: str, change: Callable[[JobState, Any], T]) -> tuple[JobState, T] | None:
        def attempt(transaction: Any) -> tuple[JobState, T, bool] | None:
            if (job := self._parse_state(job_id, transaction.get(_state_key(job_id)))) is None:
                return None
            transaction.multi()
            was_finished, result = job.finished, change(job, transaction)
            if not was_finished:
                transaction.set(_state_key(job_id), job.model_dump_json())
                if job.finished:
                    self._index_as_finished(transaction, job)
            return job, result, was_finished

        if (changed := self._atomically(attempt, _state_key(job_id))) is None:
            return None
        job, result, was_finished = changed
        if job.finished and not was_finished:
            self._on_end(job)
        return job, result

    def _parse_state(self, job_id: str, stored: bytes | None) -> JobState | None:
        if stored and is_format_1(stored):
            self._upgrade(job_id)
            stored = self._redis.get(_state_key(job_id))
        return JobState.model_validate_json(stored) if stored else None

    def _upgrade(self, job_id: str) -> None:
        def attempt(transaction: Any) -> None:
            if (stored := transaction.get(_state_key(job_id))) and is_format_1(stored):
                record = from_format_1(stored)
                transaction.multi()
                _write(transaction, record)
                transaction.unlink(f"keyclip:{scratch_prefix(job_id)}")  # Its chunks were kept in Redis.

        self._atomically(attempt, _state_key(job_id))

    def _atomically[T](self, attempt: Callable[[Any], T], *watched: str) -> T:
        with self._redis.pipeline() as transaction:
            while True:
                with suppress(WatchError):
                    transaction.watch(*watched)
                    result = attempt(transaction)
                    transaction.execute()
                    return result

    def _throw_away(self, transaction: Any, prefixes: list[str]) -> None:
        self.trash.within(transaction).add(prefixes, _LAST_WRITE_S)
        self.trash.within(transaction).add(map(_once_more, prefixes), _LATE_WRITE_S)

    def _index_as_finished(self, transaction: Any, job: JobState) -> None:
        transaction.srem(_UNFINISHED, job.id).srem(_INDEXING, job.id)
        transaction.unlink(_tasks_key(job.id))
        if not is_indexing_job(job.id):
            self.finished.within(transaction).add([job.id])
        if job.status == "succeeded" or is_indexing_job(job.id):
            SearchChanges(transaction).add(job.owner, [Change(job.id)])
        self._throw_away(transaction, [scratch_prefix(job.id)])
        if job.webhook_url:
            self.webhooks.within(transaction).add([job.id])
        transaction.publish(finished_channel(job.id), job.status)


def _once_more(prefix: str) -> str:
    """The same blobs under a second name, as the trash has one time for each name."""
    return f"{prefix}/"


def _write(transaction: Any, record: JobRecord) -> None:
    job_id = record.state.id
    transaction.set(_state_key(job_id), record.state.model_dump_json())
    transaction.set(_inputs_key(job_id), record.inputs.model_dump_json())
    if record.summary:
        transaction.set(_summary_key(job_id), record.summary.model_dump_json())


def _erase(transaction: Any, job_id: str) -> None:
    transaction.delete(*(key(job_id) for key in (_state_key, _inputs_key, _summary_key, _tasks_key)))
    transaction.srem(_UNFINISHED, job_id).srem(_INDEXING, job_id)


def _readable[T](job_ids: Sequence[str], read: Callable[[str], T | None]) -> list[T]:
    jobs = []
    for job_id in job_ids:
        try:
            jobs.append(read(job_id))
        except ValueError:  # One from a newer version must not hide the rest.
            log.warning("A job record cannot be read", extra={"job_id": job_id})
    return [job for job in jobs if job]


def _state_key(job_id: str) -> str:
    return f"keyclip:job:{job_id}"


def _inputs_key(job_id: str) -> str:
    return f"keyclip:inputs:{job_id}"


def _summary_key(job_id: str) -> str:
    return f"keyclip:summary:{job_id}"


def _tasks_key(job_id: str) -> str:
    return f"keyclip:tasks:{job_id}"


def _list_key(owner: str) -> str:
    return f"keyclip:jobs-of:{owner}"


def _names_key(owner: str) -> str:
    return f"keyclip:video-names:1:{owner}"


def _place(job: JobState) -> str:
    """Sorts by time as text, and is the listing's cursor."""
    return f"{job.created_at:%Y%m%d%H%M%S%f}-{job.id}"


def _id_in(place: str) -> str:
    return place.partition("-")[2]


def _request_key(owner: str, idempotency_key: str) -> str:
    return f"keyclip:request:{owner}:{idempotency_key}"


def _content_key(owner: str, source: StoredFile) -> str:
    """By owner, so that a quick answer tells no one what another has uploaded."""
    return f"keyclip:content:{owner}:{source.fingerprint}"


def _users_key(content: str) -> str:
    return f"keyclip:users-of:{content}"
