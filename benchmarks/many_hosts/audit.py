"""Compares what Redis, the store and the search indexes hold with what the users were told."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from obstore.store import S3Store as Bucket

from benchmarks.many_hosts.hosts import API_KEYS, Hosts
from benchmarks.many_hosts.users import AcceptedJob
from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.index_keeper import IndexKeeper
from keyclip.errors import given
from keyclip.retrieval.documents import IndexModels
from keyclip.retrieval.search_models import SearchModels
from keyclip.schemas.job import JobRecord, results_prefix
from keyclip.storage.search_index import ENTRY_TABLES, IndexFaultError
from keyclip_gateway.auth import owner_of

_ID = re.compile("(?<![0-9a-f])[0-9a-f]{32}(?![0-9a-f])")
# The store gives times in whole seconds.
_CLOCK_STEP = timedelta(seconds=1)


class Audit:
    """Each check yields what it finds wrong."""

    def __init__(self, hosts: Hosts, accepted: list[AcceptedJob]) -> None:
        settings, self._hosts, self._accepted = hosts.settings, hosts, accepted
        dispatcher = Dispatcher(settings, patient=False)
        self._redis, self._jobs = dispatcher.redis, dispatcher.jobs
        self._keeper = IndexKeeper(dispatcher, IndexModels(settings), SearchModels(settings))
        self._bucket: Any = Bucket.from_url(given(settings.blob_url))

    def blobs(self) -> dict[str, datetime]:
        """With the time at which each was written."""
        return {blob["path"]: blob["last_modified"] for page in self._bucket.list() for blob in page}

    def indexed_documents(self) -> int:
        return sum(len(self._keeper.catalog.listing(owner_of(key)).documents) for key in API_KEYS)

    def hasten_trash(self) -> None:
        """Some of it would wait for a week, as the upload of a gateway that was killed does."""
        self._jobs.trash.add(self._jobs.trash.due(since_s=-float("inf"), most=-1))

    def trash(self) -> Iterator[str]:
        yield from self._jobs.trash.due(since_s=-float("inf"))

    def unfinished_jobs(self) -> Iterator[str]:
        yield from (job.id for job in self._jobs.unfinished())

    def surplus_jobs(self) -> Iterator[str]:
        """One that was made twice, or that came back after it was deleted."""
        kept = {job.id for job in self._accepted if not job.is_deleted}
        yield from {job.state.id for job in self._stored_jobs()} - kept

    def deaf_workers(self) -> Iterator[str]:
        """Each must be waiting on its queue, and each speech worker for searches too."""
        heard = {(client["addr"].partition(":")[0], client["cmd"]) for client in self._redis.client_list()}
        for host in self._hosts.services:
            for command in {"gateway": [], "speech": ["brpop", "subscribe"]}.get(host.role, ["brpop"]):
                if (host.node.address, command) not in heard:
                    yield f"{host.name} has no {command}"

    def late_writes(self) -> Iterator[str]:
        """Result files that were written after their job had succeeded."""
        ends = {results_prefix(job.state.id): given(job.state.finished_at) for job in self._succeeded_jobs()}
        for key, written_at in self.blobs().items():
            if (ended_at := ends.get(_prefix(key))) and written_at > ended_at + _CLOCK_STEP:
                yield key

    def orphaned_blobs(self) -> Iterator[str]:
        jobs = self._stored_jobs()
        files = [file for job in jobs for file in job.inputs.files]
        in_use = {results_prefix(job.state.id) for job in jobs} | ({"search/server"} if jobs else set())
        in_use |= {prefix for file in files for prefix in (file.video_prefix, file.artifacts_prefix)}
        yield from (key for key in self.blobs() if _prefix(key) not in in_use)

    def orphaned_keys(self) -> Iterator[str]:
        """Those in Redis that are named for a job, a video or a request that is gone."""
        jobs = self._stored_jobs()
        in_use = {name for job in jobs for name in (job.state.id, job.state.idempotency_key)}
        in_use |= {file.content for job in jobs for file in job.inputs.files}
        for key in map(bytes.decode, self._redis.scan_iter(count=10_000)):
            names = _ID.findall(self._redis.get(key).decode() if key.startswith("keyclip:content:") else key)
            if set(names) - in_use or key.startswith(("keyclip:lease:", "keyclip:tasks:")):
                yield key

    def index_differences(self) -> Iterator[str]:
        jobs = self._succeeded_jobs()
        for owner in map(owner_of, API_KEYS):
            own = {job.state.id: job for job in jobs if job.state.owner == owner}
            listing = self._keeper.catalog.listing(owner)
            videos = {source.content for job in own.values() for source in job.inputs.sources}
            yield from (f"video {content} is listed, or not" for content in videos ^ listing.videos.keys())
            for content, video in listing.videos.items():
                if video.shown_as.job_id not in own or "features" not in video.artifacts:
                    yield f"video {content} lacks its job or its features"
            try:
                index = self._keeper.index_of(owner).open()
            except IndexFaultError as error:
                yield f"the index cannot be opened: {error.__cause__}"
                continue
            odd = (listing.documents.keys() ^ index.documents.keys()) | index.unfinished
            yield from (f"document {document} is missing, stale or half written" for document in odd)
            for name in index.tables.keys() & ENTRY_TABLES:
                rows = Counter(index.tables[name].to_arrow()["document"].to_pylist())
                if rows != Counter({document: size._asdict()[name] for document, size in index.documents.items()}):
                    yield f"the table of {name} has too many rows, or too few"

    def _stored_jobs(self) -> list[JobRecord]:
        return self._jobs.get_many([job_id for _, job_ids in self._jobs.all_ids() for job_id in job_ids])

    def _succeeded_jobs(self) -> list[JobRecord]:
        return [job for job in self._stored_jobs() if job.state.status == "succeeded"]


def _prefix(key: str) -> str:
    return "/".join(key.split("/")[:2])
