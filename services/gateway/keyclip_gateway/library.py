"""Groups an owner's jobs by their videos. Nothing is stored for it but the names that users give."""

from dataclasses import dataclass, field

from keyclip.engines.celery.job_store import NO_SUCH_JOB, JobStore
from keyclip.pipeline.job_view import view
from keyclip.schemas.library import LibraryPage, LibraryVideo

_MOST_CUTS = 50


@dataclass
class _Entry:
    id: str
    place: str
    """That of its newest job, which is also the cursor."""
    name: str
    file_names: list[str]
    job_ids: list[str] = field(default_factory=list)


class Library:
    def __init__(self, jobs: JobStore, owner: str) -> None:
        self._jobs = jobs
        names, entries = jobs.video_names(owner), dict[str, _Entry]()
        for place, job_id, videos in jobs.videos_by_job(owner):
            if (entry := entries.get(video_id := videos.id)) is None:
                file_names = [source.name for source in videos.sources]
                entry = entries[video_id] = _Entry(video_id, place, names.get(video_id, videos.name), file_names)
            entry.job_ids.append(job_id)
        self._entries = list(entries.values())

    def page(self, words: str, cursor: str | None, size: int) -> LibraryPage:
        """Those whose names have all of these words, the one with the newest job first."""
        wanted = words.casefold().split()
        found = [
            entry
            for entry in self._entries
            if (not cursor or entry.place < cursor)
            and all(word in " ".join([entry.name, *entry.file_names]).casefold() for word in wanted)
        ]
        next_cursor = found[size - 1].place if len(found) > size else None
        return LibraryPage(videos=[self._video(entry) for entry in found[:size]], next_cursor=next_cursor)

    def of_job(self, job_id: str) -> LibraryVideo:
        for entry in self._entries:
            if job_id in entry.job_ids:
                return self._video(entry)
        raise NO_SUCH_JOB.error()

    def _video(self, entry: _Entry) -> LibraryVideo:
        cuts = [view(job, with_result=False) for job in self._jobs.get_many(entry.job_ids[:_MOST_CUTS])]
        video = LibraryVideo(id=entry.id, name=entry.name, cut_count=len(entry.job_ids), cuts=cuts)
        done = next((self._jobs.get(cut.id) for cut in cuts if cut.status == "succeeded"), None)
        if done and (summary := done.summary):
            video.title = summary.videos[0].title if len(summary.videos) == 1 else ""
            video.duration_s = sum(own.duration_s for own in summary.videos)
            pictured = [(clip.score, clip.keyframe.path) for clip in summary.clips if clip.keyframe]
            video.picture = f"/v1/jobs/{done.state.id}/files/{max(pictured)[1]}" if pictured else None
        return video
