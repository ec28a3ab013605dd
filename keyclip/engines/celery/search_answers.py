"""Answers a search from a key's index, and from the artifacts of jobs that ended too lately to be in it."""

from contextlib import suppress

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.index_keeper import IndexKeeper
from keyclip.engines.celery.search_calls import SearchCall
from keyclip.engines.celery.search_catalog import Listing
from keyclip.engines.celery.searchable_video import SearchableVideo
from keyclip.retrieval.index_search import find_moments, hit_of
from keyclip.retrieval.query import Query
from keyclip.retrieval.ranking import Moment
from keyclip.retrieval.search_models import SearchModels
from keyclip.schemas.search import JobHit, JobHits, thumbnail_url
from keyclip.storage.search_index import IndexFaultError, IndexVersion

# While an index is made again, a search takes this long over each of its two ways to catch up.
_CATCH_UP_S = 5
_TRIES = 3


class Searcher:
    def __init__(self, dispatcher: Dispatcher, keeper: IndexKeeper, models: SearchModels) -> None:
        self._jobs, self._keeper, self._models = dispatcher.jobs, keeper, models

    def search(self, call: SearchCall) -> JobHits:
        query = self._models.encode(call.search)
        changes_left = self._keeper.catalog.take_in_changes(call.owner, _CATCH_UP_S)
        found = self._search_listed(call, query)
        return found.model_copy(update={"waiting_videos": found.waiting_videos + changes_left})

    def _search_listed(self, call: SearchCall, query: Query) -> JobHits:
        listing = self._listing(call)
        if listing.documents:
            for _ in range(_TRIES):  # A writer may remove the version that is being read.
                with suppress(IndexFaultError):
                    return self._search(call, query, listing, self._keeper.index_of(call.owner).open())
            self._keeper.check_soon(call.owner, is_faulty=True)
        return self._search(call, query, listing, None)

    def _listing(self, call: SearchCall) -> Listing:
        listing = self._keeper.catalog.listing(call.owner)
        if not call.job_ids:
            return listing
        wanted = {source.content for job in self._jobs.get_many(call.job_ids) for source in job.inputs.sources}
        return listing._replace(
            videos={content: video for content, video in listing.videos.items() if content in wanted},
            documents={document: content for document, content in listing.documents.items() if content in wanted},
        )

    def _search(self, call: SearchCall, query: Query, listing: Listing, index: IndexVersion | None) -> JobHits:
        if missing := [document for document in listing.documents if not index or document not in index.documents]:
            self._keeper.check_soon(call.owner)
        unindexed = self._keeper.load(call.owner, listing, missing, _CATCH_UP_S)
        moments = find_moments(call.search, query, listing.documents, index, unindexed)
        waiting = {listing.documents[document] for document in missing if document not in unindexed}
        waiting.update(content for content, video in listing.videos.items() if video.is_being_measured)
        return JobHits(
            hits=[_hit(moment, listing.videos[moment.video]) for moment in moments],
            waiting_videos=len(waiting),
        )


def _hit(moment: Moment[str], video: SearchableVideo) -> JobHit:
    shown_as = video.jobs_of_captions.get(moment.text, video.shown_as) if moment.kind == "text" else video.shown_as
    return JobHit(
        **hit_of(moment, shown_as.name).model_dump(),
        job_id=shown_as.job_id,
        video_index=shown_as.video_index,
        thumbnail=thumbnail_url(shown_as.job_id, shown_as.video_index, moment.best_s) if video.has_picture else None,
    )
