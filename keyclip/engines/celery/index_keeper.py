"""Keeps each key's search index in step with its jobs, in the background. No job waits for it, or fails by it."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.redis_lease import Lease, LeaseLostError, lock_named
from keyclip.engines.celery.search_catalog import Listing, SearchCatalog
from keyclip.engines.celery.search_changes import Change
from keyclip.errors import KeyclipError
from keyclip.monitoring.search_metrics import SearchMetrics
from keyclip.pipeline.recipe import digest
from keyclip.retrieval.documents import IndexModels
from keyclip.retrieval.entries import Entry
from keyclip.retrieval.search_models import SearchModels
from keyclip.storage.blobs import BlobStore, FolderStore
from keyclip.storage.s3 import S3Store
from keyclip.storage.search_index import IndexFaultError, SearchIndex
from keyclip.storage.search_index_writer import IndexWriter

log = logging.getLogger(__name__)

# Under `search`, beside the command's own index if that is in the same data folder.
_PREFIX = "server"
_TURN_S = 1
_BATCH_ENTRIES = 20_000
_BATCH_S = 5
# Removing and tidying rewrite files, and take longer as an index grows. They get one part in this many of the time.
_UPKEEP_SHARE = 10
_RETRY_UNREADABLE_S = 600


class IndexKeeper:
    def __init__(self, dispatcher: Dispatcher, index_models: IndexModels, models: SearchModels) -> None:
        self._dispatcher, self._version, self._models = dispatcher, index_models.index_version, models
        self.catalog = SearchCatalog(dispatcher, index_models)
        self._bucket = S3Store(self._store_url) if dispatcher.settings.blob_url else None
        self._in_step_with: dict[str, bytes | None] = {}
        """For each owner, the revision of its listing that the index agrees with."""
        self._in_step_at_s: dict[str, float] = {}
        self.metrics = SearchMetrics()
        self._faulty: set[str] = set()
        self._next_upkeep_s: dict[str, float] = {}
        self._unreadable_until_s: dict[int, float] = {}

    def index_of(self, owner: str) -> SearchIndex:
        """Each key has its own, so that no filter stands between one key's videos and another's."""
        return SearchIndex(self._store(), self._store_url, f"{_PREFIX}/{self._version}-{digest(owner)}")

    def check_soon(self, owner: str, *, is_faulty: bool = False) -> None:
        self._in_step_with.pop(owner, None)
        if is_faulty:
            self._faulty.add(owner)

    def prepare(self) -> bool:
        """Drop what was made with other models or in another format. False while another process is at that."""
        if not self.catalog.is_of_this_version():
            with (lock := lock_named(self._dispatcher.redis, "search-version")).held() as is_held:
                if is_held and not self.catalog.is_of_this_version() and lock.is_held():
                    self._store().delete_under(_PREFIX)
                    self.catalog.start_again()
                    self._in_step_with.clear()
        return self.catalog.is_of_this_version()

    def update_indexes(self) -> None:
        owners, started_s = self.catalog.changes.owners(), time.time()
        for owner in owners:
            self._in_step_at_s.setdefault(owner, started_s)
            try:
                changes_left = self.catalog.take_in_changes(owner, _TURN_S)
                is_in_step = self._in_step_with.get(owner, b"") == self.catalog.listing(owner).revision
                if (is_in_step or self._update(owner)) and not changes_left:
                    self._in_step_at_s[owner] = started_s
            except (KeyclipError, OSError) as error:
                log.warning("The search index was not updated, and will be tried again: %s", error.__cause__ or error)
                self.metrics.index_faults.inc()
                # Without its lock, this process may have written beside another.
                self.check_soon(owner, is_faulty=isinstance(error, IndexFaultError | LeaseLostError))
        self.metrics.in_step_at.set(min(self._in_step_at_s.values(), default=started_s))
        self.metrics.indexed_videos.set(sum(map(self.catalog.video_count, owners)))
        self.catalog.indexing_jobs.start_due()

    def load(self, owner: str, listing: Listing, documents: list[int], for_s: float) -> dict[int, list[Entry]]:
        """From their artifacts: as many as fit in a batch and in about this long, less any that cannot be read."""
        loaded: dict[int, list[Entry]] = {}
        deadline_s, count = time.monotonic() + for_s, 0
        for document in documents:
            if count >= _BATCH_ENTRIES or time.monotonic() > deadline_s:
                break
            if self._unreadable_until_s.get(document, 0) > time.monotonic():
                continue
            video = listing.videos[listing.documents[document]]
            try:
                loaded[document] = video.entries(document, self._dispatcher.storage, self._models.embed)
                count += len(loaded[document])
            except Exception as error:
                code = error.code if isinstance(error, KeyclipError) else None
                if code == "features_missing":  # Its job has just been deleted, or it must be measured again.
                    self.catalog.changes.add(owner, [Change(video.shown_as.job_id, video.content)])
                elif code == "unavailable":
                    raise
                else:
                    log.warning("A video cannot be indexed: %r", error, extra={"job_id": video.shown_as.job_id})
                    self._unreadable_until_s[document] = time.monotonic() + _RETRY_UNREADABLE_S
        return loaded

    def _update(self, owner: str) -> bool:
        """True if nothing is left to do."""
        with (lock := lock_named(self._dispatcher.redis, f"search-index:{owner}")).held() as is_held:
            if not is_held:
                return False
            listing = self.catalog.listing(owner)  # Under the lock, or another's new documents could look stale.
            if not listing.documents:
                lock.confirm()
                self.index_of(owner).delete()
            is_done = not listing.documents or self._write(owner, listing, lock)
            lock.confirm()
            if is_done:
                self._in_step_with[owner] = listing.revision
            return is_done

    def _write(self, owner: str, listing: Listing, lock: Lease) -> bool:
        writer = IndexWriter(self.index_of(owner), lock.confirm)
        missing = [document for document in listing.documents if document not in writer.version.documents]
        if owner not in self._faulty:
            writer.add(self.load(owner, listing, missing, _BATCH_S))
        if time.monotonic() < self._next_upkeep_s.get(owner, 0):
            return False
        with self._upkeep(owner):
            if owner in self._faulty:
                self._faulty.discard(owner)
                writer.repair()
                return False  # The next turn adds what is missing, and clears away what is half written.
            writer.remove(writer.version.documents.keys() - listing.documents.keys())
            writer.tidy()
        return writer.version.documents.keys() == listing.documents.keys()

    @contextmanager
    def _upkeep(self, owner: str) -> Iterator[None]:
        started_s = time.monotonic()
        try:
            yield
        finally:
            self._next_upkeep_s[owner] = started_s + _UPKEEP_SHARE * (time.monotonic() - started_s)

    @property
    def _store_url(self) -> str:
        settings = self._dispatcher.settings
        return f"{(settings.blob_url or str(settings.data_dir.absolute())).rstrip('/')}/search"

    def _store(self) -> BlobStore:
        """A folder is made again if it has been deleted."""
        return self._bucket or FolderStore(self._dispatcher.settings.data_dir / "search")
