"""A job: what the user gave, how far it has got, and the view of both that users get."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from keyclip.caption_corrections import Correction
from keyclip.errors import Failure
from keyclip.options import MOST_VIDEOS, Options
from keyclip.schemas.source import Source, StoredFile
from keyclip.schemas.summary import Summary

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
Service = Literal["features", "classifier", "captioner", "speech", "renderer"]
SERVICES: tuple[Service, ...] = get_args(Service)
Priority = Literal["begun", "new", "long"]
"""The most urgent first."""
TOO_MANY_FILES = Failure(code="too_many_files", detail=f"A job takes up to {MOST_VIDEOS} videos. Make several jobs.")


def now() -> datetime:
    return datetime.now(UTC)


def combined_name(names: Sequence[str]) -> str:
    first, *others = names
    return first + (f" and {len(others)} more" if others else "")


class Progress(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    stage: str
    fraction: float = Field(description="Of the whole job, from 0 to 1.")
    waiting: str | None = Field(default=None, description="Why the job cannot go on, as when the disk is full.")


class JobBase(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    name: str
    status: Status = "queued"
    parent_id: str | None = Field(default=None, description="The job that this one is a re-cut of.")
    error: Failure | None = None
    created_at: datetime = Field(default_factory=now)
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")


class Job(JobBase):
    """A job as the API shows it."""

    options: Options
    progress: Progress
    result: Summary | None = None
    left_out: list[Failure] = Field(
        default=[], description="The bad files that a combined job goes on without. `video` counts as they were sent."
    )


class JobPage(BaseModel):
    jobs: list[Job]
    next_cursor: str | None


class JobInputs(BaseModel):
    """What the user gave. It is stored apart from the state, as it can be large. Only a bad video changes it."""

    format: Literal[2] = 2
    sources: list[Source]
    options: Options
    music: StoredFile | None = None
    corrections: list[Correction] = []
    """The captions that the user wrote in earlier cuts, the oldest first."""
    left_out: list[Failure] = []
    """Of the bad videos that were taken out of `sources`. Their numbers count among those that were sent."""
    as_sent: JobInputs | None = None
    """Where any was left out."""

    @property
    def name(self) -> str:
        return combined_name([source.name for source in self.sources])

    @property
    def files(self) -> list[StoredFile]:
        """All that were sent: the videos, their transcripts, and then the music."""
        if self.as_sent:
            return self.as_sent.files
        transcripts = [transcript for source in self.sources for transcript in source.transcripts]
        return [*self.sources, *transcripts, *filter(None, [self.music])]


class CurrentStep(BaseModel):
    """What is needed to queue a step's tasks and to show its progress, without the pipeline's table."""

    name: str | None = None
    """None until the job is first planned."""
    service: Service = "features"
    priority: Priority = "new"
    stage: str = "queued"
    is_timed: bool = False
    is_last: bool = False
    in_background: bool = False
    waits_for_background: bool = False
    progress_range: tuple[float, float] = (0, 0)
    """The job's progress before and after the step."""


class StepTasks(BaseModel):
    """A step, and how far its tasks have been handed out."""

    step: CurrentStep = CurrentStep()
    first_task: int = 0
    next_task: int = 1
    end_task: int = 1
    """Tasks are numbered through the job. The step has those from `first_task`, handed out up to `next_task`."""

    def has(self, number: int) -> bool:
        return self.first_task <= number < self.end_task


class Wait(BaseModel):
    """A fault outside the job that holds it up."""

    reason: str
    since: datetime
    retry_at: datetime


class JobState(JobBase, StepTasks):
    """How far a job has got. Every task writes this, so nothing in it grows with the job."""

    format: Literal[2] = 2
    owner: str = ""
    """A digest of the API key that made the job."""
    idempotency_key: str | None = None
    webhook_url: str | None = None
    last_step: str = "publish"
    recipe: dict[str, str] = {}
    """The ids of the pipeline and the models, from which the job's artifacts have their keys."""
    duration_s: float | None = None
    """Of all the videos, once they are probed."""

    step_started_at: datetime | None = None
    is_planning: bool = True
    """The one open task is to find the next step that has work. A job starts so."""
    background: StepTasks | None = None
    """An earlier step, whose tasks run beside the later ones."""
    tries: dict[int, int] = {0: 0}
    """For each task that is handed out and not yet done, how often a worker has begun it."""
    wait: Wait | None = None
    """From when a task is postponed until one is done."""
    timings_s: dict[str, float] = {}


@dataclass
class JobRecord:
    """All that is stored of a job."""

    state: JobState
    inputs: JobInputs
    summary: Summary | None = None
    """The result so far."""


def results_prefix(job_id: str) -> str:
    """Where the files that users fetch are stored."""
    return f"jobs/{job_id}"


def scratch_prefix(job_id: str) -> str:
    """Where the artifacts that end with the job are stored."""
    return f"scratch/{job_id}"
