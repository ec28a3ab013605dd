"""A job: the stored record, which is the truth, and the view of it that users get."""

import unicodedata
import uuid
from datetime import UTC, datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from keyclip.errors import Failure
from keyclip.options import Options
from keyclip.summary import Summary
from keyclip.video.info import VideoInfo

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
Phase = Literal["probe", "chunk", "join", "select", "caption", "publish"]
Service = Literal["features", "classifier", "captioner"]
SERVICES: tuple[Service, ...] = get_args(Service)


def now() -> datetime:
    return datetime.now(UTC)


def display_name(file_name: str) -> str:
    """A user's file name as one line of valid text, without its folders."""
    name = file_name.replace("\\", "/").rpartition("/")[2][:255]
    return "".join("\ufffd" if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name) or "video"


class Step(BaseModel):
    """One task. It is all that a queue message carries."""

    model_config = ConfigDict(frozen=True)

    job_id: str
    phase: Phase
    index: int = 0


class Source(BaseModel):
    name: str
    """Only ever shown. Files are found by content."""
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


class Progress(BaseModel):
    stage: str
    fraction: float = Field(description="Of the whole job, from 0 to 1.")


class JobBase(BaseModel):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    status: Status = "queued"
    options: Options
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
    format: Literal[1] = 1
    source: Source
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

    video: VideoInfo | None = None
    features_key: str | None = None
    features_cached: bool = False
    summary: Summary | None = None
    timings_s: dict[str, float] = {}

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
    video: VideoInfo | None = None
    features_key: str | None = None
    features_cached: bool = False
    summary: Summary | None = None
    captions: dict[int, str] = {}
    greedy_captions: dict[int, str] = {}
    timings_s: dict[str, float] = {}
