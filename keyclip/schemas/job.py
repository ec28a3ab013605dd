"""A job: the stored record, which is the truth, and the view of it that users get."""

import uuid
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from keyclip.caption_corrections import Correction
from keyclip.engines.celery.job_migration import upgraded_job
from keyclip.errors import Failure
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.schemas.summary import Summary
from keyclip.text_cleaning import printable

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
Phase = Literal[
    "probe",
    "chunk",
    "join",
    "transcribe",
    "sentences",
    "survey",
    "describe",
    "match",
    "select",
    "drop",
    "caption",
    "render",
    "publish",
]
Service = Literal["features", "classifier", "captioner", "speech", "renderer"]
SERVICES: tuple[Service, ...] = get_args(Service)
MOST_VIDEOS = 1000
TOO_MANY_FILES = Failure(code="too_many_files", detail=f"A job takes up to {MOST_VIDEOS} videos. Make several jobs.")


def now() -> datetime:
    return datetime.now(UTC)


def display_name(file_name: str) -> str:
    """A user's file name as one line of valid text, without its folders."""
    return printable(file_name.replace("\\", "/").rpartition("/")[2][:255]) or "video"


def relative_folder(file_name: str) -> str:
    """The folders in a name such as `day-1/ride.mp4`, unless they lead out of the media root."""
    folder = PurePosixPath(printable(file_name[:4096])).parent
    return "" if folder.is_absolute() or ".." in folder.parts else "/".join(folder.parts)


class Step(BaseModel):
    """One task. It is all that a queue message carries."""

    model_config = ConfigDict(frozen=True)

    job_id: str
    phase: Phase
    index: int = 0


class Source(BaseModel):
    name: str
    """Only ever shown. Files are found by content."""
    folder: str = ""
    """Under the media root. Only ever written into editor timelines."""
    fingerprint: str
    """An upload's SHA-256, or for a `location`, a digest of its name, size and version."""
    content: str
    """Names the stored video and its features, which jobs on the same video share."""
    location: str | None = None
    """The path or S3 URL of a video that is read in place."""

    @property
    def video_prefix(self) -> str:
        return f"videos/{self.content}"

    @property
    def key(self) -> str:
        return f"{self.video_prefix}/video"

    @property
    def features_prefix(self) -> str:
        return f"features/{self.content}"

    def picture_key(self, time_ms: int) -> str:
        return f"{self.features_prefix}/picture-{time_ms}.jpg"


class Input(BaseModel):
    """One of a job's videos, and what is known of it. A re-cut starts from a copy."""

    source: Source
    video: VideoInfo | None = None
    features_key: str | None = None
    features_cached: bool = False
    transcript_key: str | None = None
    captions: dict[int, str] = {}
    """The model's, by the picture's time in milliseconds."""


class Picture(NamedTuple):
    video: int
    time_ms: int


class Caption(NamedTuple):
    picture: Picture
    text: str


class Match(BaseModel):
    """Something that the query fits: a picture's caption, a sentence, or a kind of object."""

    kind: Literal["picture", "sentence", "object"]
    video: int
    index: int
    """The picture's time in milliseconds, or the place of the sentence or the kind in its list."""
    strength: float = 0
    text: str


class Progress(BaseModel):
    stage: str
    fraction: float = Field(description="Of the whole job, from 0 to 1.")
    waiting: str | None = Field(default=None, description="Why the job cannot go on, as when the disk is full.")


class Wait(BaseModel):
    """A fault outside the job that holds it up."""

    reason: str
    since: datetime
    retry_at: datetime


class JobBase(BaseModel):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    status: Status = "queued"
    options: Options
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

    name: str
    progress: Progress
    result: Summary | None = None


class JobPage(BaseModel):
    jobs: list[Job]
    next_cursor: str | None


class JobRecord(JobBase):
    format: Literal[2] = 2
    inputs: list[Input]
    corrections: list[Correction] = []
    """The captions that the user wrote in earlier cuts, the oldest first."""
    owner: str = ""
    """A digest of the API key that made the job."""
    idempotency_key: str | None = None
    webhook_url: str | None = None
    last_phase: Phase = "publish"

    phase: Phase = "probe"
    phase_started_at: datetime | None = None
    issued: int = 0
    """How many of this phase's steps have been handed out."""
    tries: dict[int, int] = {}
    """For each step that is handed out and not yet done, how often a worker has begun it."""
    wait: Wait | None = None
    """From when a step is postponed until one is done."""

    surveyed: list[Picture] = []
    """Pictures that stand for the videos' different looks, for a query."""
    uncaptioned: list[Picture] = []
    """What the next phase that captions has to do."""
    matches: list[Match] = []
    summary: Summary | None = None
    timings_s: dict[str, float] = {}

    _upgrade = model_validator(mode="before")(upgraded_job)

    @property
    def name(self) -> str:
        first, *others = self.inputs
        return first.source.name + (f" and {len(others)} more" if others else "")

    @property
    def duration_s(self) -> float:
        """Of all the videos that are probed so far."""
        return sum(one.video.duration_s for one in self.inputs if one.video)

    def file_key(self, path: str) -> str:
        return f"{self.files_prefix}/{path}"

    @property
    def files_prefix(self) -> str:
        return f"jobs/{self.id}"

    @property
    def scratch_key(self) -> str:
        """The prefix of what only this job's steps need."""
        return f"scratch/{self.id}"


class Outcome(BaseModel):
    """What a step adds to its job's record. Bulky results go to a store instead."""

    failure: Failure | None = None
    inputs: dict[int, Input] = {}
    surveyed: list[Picture] | None = None
    matches: list[Match] | None = None
    summary: Summary | None = None
    captions: list[Caption] = []
    greedy_captions: list[Caption] = []
    shown_to_model: list[Picture] = []
    """The other captions were cached, or are of blank pictures."""
    timings_s: dict[str, float] = {}
