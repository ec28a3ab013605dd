"""Groups an owner's jobs by their videos. Nothing is stored for it but the names that users give."""

from collections.abc import Iterator
from itertools import islice

from keyclip.engines.celery.job_store import JobStore
from keyclip.engines.celery.job_videos import JobVideos
from keyclip.pipeline.job_view import view
from keyclip.schemas.job import JobRecord
from keyclip.schemas.library import LibraryPage, LibraryVideo

_MOST_CUTS = 50


class Library:
    def __init__(self, jobs: JobStore, owner: str) -> None:
        self._jobs, self._owner, self._given_names = jobs, owner, jobs.video_names(owner)

    def page(self, words: str, cursor: str | None, size: int) -> LibraryPage:
        """Those whose names have all of these words, the one with the newest job first."""
        found = list(islice(self._matches(words.casefold().split(), cursor), size + 1))
        next_cursor = found[size - 1][0] if len(found) > size else None
        return LibraryPage(
            videos=[self._video(videos, cuts) for _, videos, cuts in found[:size]], next_cursor=next_cursor
        )

    def of_job(self, job: JobRecord) -> LibraryVideo:
        videos = JobVideos.of(job)
        return self._video(videos, self._jobs.cuts_of(videos))

    def _matches(self, words: list[str], cursor: str | None) -> Iterator[tuple[str, JobVideos, list[str]]]:
        """A video is listed at the place of its newest job. Jobs are read only as far as the page needs."""
        passed = set[str]()
        for place, job_id, videos in self._jobs.videos_by_job(self._owner, cursor):
            names = " ".join([self._name(videos), *(source.name for source in videos.sources)]).casefold()
            if job_id not in passed and all(word in names for word in words):
                passed.update(cuts := self._jobs.cuts_of(videos))
                if cuts[:1] == [job_id]:
                    yield place, videos, cuts

    def _name(self, videos: JobVideos) -> str:
        return self._given_names.get(videos.id, videos.name)

    def _video(self, videos: JobVideos, job_ids: list[str]) -> LibraryVideo:
        cuts = [view(job, with_result=False) for job in self._jobs.get_many(job_ids[:_MOST_CUTS])]
        video = LibraryVideo(id=videos.id, name=self._name(videos), cut_count=len(job_ids), cuts=cuts)
        done = next((self._jobs.get(cut.id) for cut in cuts if cut.status == "succeeded"), None)
        if done and (summary := done.summary):
            video.title = summary.videos[0].title if len(summary.videos) == 1 else ""
            video.duration_s = sum(own.duration_s for own in summary.videos)
            pictured = [(clip.score, clip.keyframe.path) for clip in summary.clips if clip.keyframe]
            video.picture = f"/v1/jobs/{done.state.id}/files/{max(pictured)[1]}" if pictured else None
        return video
