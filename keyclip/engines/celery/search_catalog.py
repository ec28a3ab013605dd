"""What each key's searches should find, worked out from its job records. The index is then made to agree with it."""

import time
import uuid
from contextlib import suppress
from typing import NamedTuple

from redis import WatchError

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.indexing_jobs import IndexingJobs
from keyclip.engines.celery.redis_lease import lock_named
from keyclip.engines.celery.search_changes import Change, SearchChanges
from keyclip.engines.celery.searchable_video import SearchableVideo, VideoDescriber
from keyclip.retrieval.documents import IndexModels

_VERSION_KEY = "keyclip:search:version"
_CHANGES_AT_ONCE = 20


class Listing(NamedTuple):
    """One key's videos."""

    revision: bytes | None
    videos: dict[str, SearchableVideo]
    """By content."""
    documents: dict[int, str]
    """Each with its video's content, the newest first."""


class SearchCatalog:
    def __init__(self, dispatcher: Dispatcher, models: IndexModels) -> None:
        self._dispatcher, self._redis, self._models = dispatcher, dispatcher.redis, models
        self.changes, self.indexing_jobs = SearchChanges(self._redis), IndexingJobs(dispatcher, models)
        self._listings: dict[str, Listing] = {}

    def is_of_this_version(self) -> bool:
        return bool(self._redis.get(_VERSION_KEY) == self._models.index_version.encode())

    def start_again(self) -> None:
        """From every stored job, whichever release stored it."""
        for owner in self.changes.owners():
            self._redis.delete(_videos_key(owner), _revision_key(owner))
        for owner, job_ids in self._dispatcher.jobs.all_ids():
            self.changes.add(owner, map(Change, job_ids), is_urgent=False)
        self._redis.set(_VERSION_KEY, self._models.index_version)

    def listing(self, owner: str) -> Listing:
        revision = self._redis.get(_revision_key(owner))
        if (known := self._listings.get(owner)) is None or known.revision != revision:
            videos = [SearchableVideo.model_validate_json(stored) for stored in self._redis.hvals(_videos_key(owner))]
            videos.sort(key=lambda video: -video.last_job_at_s)
            documents = {document: video.content for video in videos for document in video.documents()}
            known = self._listings[owner] = Listing(revision, {video.content: video for video in videos}, documents)
        return known

    def video_count(self, owner: str) -> int:
        return int(self._redis.hlen(_videos_key(owner)))

    def take_in_changes(self, owner: str, for_s: float) -> int:
        """The newest first, for about this long. Returns how many are left."""
        deadline_s = time.monotonic() + for_s
        while (count := self.changes.count(owner)) and (left_s := deadline_s - time.monotonic()) > 0:
            with lock_named(self._redis, f"search-catalog:{owner}").held(left_s) as is_held, suppress(WatchError):
                if is_held:
                    self._take_in(owner, self.changes.newest(owner, _CHANGES_AT_ONCE))
        return count

    def _take_in(self, owner: str, changes: list[Change]) -> None:
        jobs = self._dispatcher.jobs
        contents = {change.content for change in changes if change.content}
        ended = jobs.get_many([change.job_id for change in changes if not change.content])
        contents.update(source.content for job in ended for source in job.inputs.sources)
        describer = VideoDescriber(self._dispatcher, self._models, self.indexing_jobs)
        with self._redis.pipeline() as transaction:
            # If the lock runs out meanwhile and another process writes, what is read here may be out of date.
            transaction.watch(_revision_key(owner))
            transaction.multi()
            for content in contents:
                if video := describer.describe(content):
                    transaction.hset(_videos_key(owner), content, video.model_dump_json())
                else:
                    transaction.hdel(_videos_key(owner), content)
            transaction.set(_revision_key(owner), uuid.uuid4().hex)
            SearchChanges(transaction).remove(owner, [*changes, *map(Change, describer.jobs_fully_described())])
            transaction.execute()


def _videos_key(owner: str) -> str:
    return f"keyclip:search:videos:{owner}"


def _revision_key(owner: str) -> str:
    return f"keyclip:search:revision:{owner}"
