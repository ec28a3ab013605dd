"""What is searched of one video on a server, worked out from all the jobs on it."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel

from keyclip.caption_corrections import Correction
from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.indexing_jobs import IndexingJobs, preference
from keyclip.engines.celery.job_store import indexing_job_id
from keyclip.retrieval.documents import (
    INDEXED_ARTIFACTS,
    IndexModels,
    JobArtifacts,
    artifact_entries,
    caption_entries,
    captions_document,
    document_id,
)
from keyclip.retrieval.entries import EmbedSentences, Entry
from keyclip.retrieval.searched_captions import captions_after
from keyclip.schemas.job import JobRecord
from keyclip.storage.job_storage import JobStorage


class JobVideo(NamedTuple):
    job_id: str
    video_index: int
    name: str


class SearchableVideo(BaseModel):
    """It is stored under the index's version, and so needs none of its own."""

    content: str
    shown_as: JobVideo
    last_job_at_s: float
    has_picture: bool
    artifacts: dict[str, str]
    """Their keys, by name. It has none until the video has been measured with the index's models."""
    is_being_measured: bool
    captions: list[Correction]
    jobs_of_captions: dict[str, JobVideo]

    @cached_property
    def artifacts_document(self) -> int:
        return document_id(sorted(self.artifacts.items()))

    def documents(self) -> list[int]:
        own_captions = [captions_document(self.content, self.captions)] if self.captions else []
        return [self.artifacts_document] * bool(self.artifacts) + own_captions

    def entries(self, document: int, storage: JobStorage, embed: EmbedSentences) -> list[Entry]:
        if document == self.artifacts_document:
            return artifact_entries(self.artifacts, storage, embed)
        return caption_entries(self.captions, embed)


class _Job:
    """One that has succeeded. A video may have thousands, so no more is read of each than is needed."""

    def __init__(self, record: JobRecord, dispatcher: Dispatcher) -> None:
        self.record, self._dispatcher = record, dispatcher
        self.created_s = record.state.created_at.timestamp()

    @cached_property
    def with_summary(self) -> JobRecord:
        return self._dispatcher.jobs.get(self.record.state.id) or self.record

    @cached_property
    def artifacts(self) -> JobArtifacts:
        return JobArtifacts(self.record, self._dispatcher.storage)

    def places_of(self, content: str) -> list[int]:
        return [index for index, source in enumerate(self.record.inputs.sources) if source.content == content]

    def shown_as(self, index: int) -> JobVideo:
        return JobVideo(self.record.state.id, index, self.record.inputs.sources[index].name)


Use = tuple[_Job, int]
"""A job, and the video's place in it."""


class VideoDescriber:
    """For one batch of videos. It reads each job once."""

    def __init__(self, dispatcher: Dispatcher, models: IndexModels, indexing_jobs: IndexingJobs) -> None:
        self._dispatcher, self._models, self._indexing_jobs = dispatcher, models, indexing_jobs
        self._succeeded: dict[str, _Job] = {}
        self._described: set[tuple[_Job, str]] = set()

    def describe(self, content: str) -> SearchableVideo | None:
        """None if no job on it has succeeded. One that lacks what the index needs is set to be measured again."""
        jobs = sorted(self._read(self._dispatcher.jobs.users_of(content)), key=lambda job: job.created_s)
        if not (uses := [(job, index) for job in jobs for index in job.places_of(content)]):
            self._indexing_jobs.withdraw(content)
            return None
        measured_again = [(job, 0) for job in self._read([indexing_job_id(content)])]
        self._described.update((job, content) for job, _ in [*uses, *measured_again])
        best_first = sorted(uses, key=lambda use: preference(use[0].record))
        artifacts, is_complete = self._artifacts([*best_first, *measured_again])
        if is_complete:
            self._indexing_jobs.withdraw(content)
        job, index = best_first[0]
        summary = job.with_summary.summary
        captions, jobs_of_captions = _own_captions(uses)
        return SearchableVideo(
            content=content,
            shown_as=job.shown_as(index),
            last_job_at_s=jobs[-1].created_s,
            has_picture=bool(summary and summary.videos[index].width),
            artifacts=artifacts,
            is_being_measured=not is_complete and self._indexing_jobs.request(content),
            captions=captions,
            jobs_of_captions=jobs_of_captions,
        )

    def jobs_fully_described(self) -> list[str]:
        """The ids of those that went into the description of each of their videos. One may have ended in between."""
        return [
            job_id
            for job_id, job in self._succeeded.items()
            if all((job, source.content) in self._described for source in job.record.inputs.sources)
        ]

    def _read(self, job_ids: list[str]) -> list[_Job]:
        for record in self._dispatcher.jobs.get_many([job_id for job_id in job_ids if job_id not in self._succeeded]):
            if record.state.status == "succeeded":
                self._succeeded[record.state.id] = _Job(record, self._dispatcher)
        return [self._succeeded[job_id] for job_id in job_ids if job_id in self._succeeded]

    def _artifacts(self, best_first: Iterable[Use]) -> tuple[dict[str, str], bool]:
        """Speech stays searchable after a re-cut without it. False if an artifact is only of other models."""
        artifacts: dict[str, str] = {}
        expected = {"features"}
        for job, index in best_first:
            for name, key in job.artifacts.of(index, INDEXED_ARTIFACTS - artifacts.keys()).items():
                expected.add(name)
                if self._models.fit(job.record.state.recipe, [name]):
                    artifacts[name] = key
        return artifacts if "features" in artifacts else {}, expected <= artifacts.keys()


def _own_captions(oldest_first: Iterable[Use]) -> tuple[list[Correction], dict[str, JobVideo]]:
    """Those that are searched, and for each text the last job that had it."""
    captions: list[Correction] = []
    jobs: dict[str, JobVideo] = {}
    for job, index in oldest_first:
        record = job.with_summary if job.record.inputs.options.clips else job.record
        captions = captions_after(record, index, captions)
        jobs |= {own.caption: job.shown_as(index) for own in captions_after(record, index, [])}
    return captions, {own.caption: jobs[own.caption] for own in captions}
