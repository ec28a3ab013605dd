"""The shape of a row in the pipeline's table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from keyclip.options import Options
from keyclip.schemas.job import Priority, Service
from keyclip.schemas.source import Source

Scope = Literal["job", "video", "item"]
"""A step works on the whole job, on each video, or on each item of a video, such as a chunk or a picture."""

JOB_VALUES = (
    "video_file",
    "source",
    "transcript_files",
    "sentence_edits",
    "music_file",
    "job_name",
    "left_out",
    "corrections",
    "timings",
)
"""What a step can read besides artifacts. The first four belong to a video, and the rest to the job."""


class Part(NamedTuple):
    """What one artifact is of. The whole job's has neither field."""

    video: int | None = None
    item: int | str | None = None
    """A number, or JSON that says all there is to say about the item, so that other jobs find its artifact too."""


@dataclass(frozen=True)
class FanOut:
    """Finds a step's parts in an earlier artifact."""

    artifact: str
    schema: Any
    """The artifact's type, as a step on the whole job would be given it."""
    parts: Callable[[Any, Options], Iterable[Part]]
    also: Callable[[Source], object] = field(default=lambda _source: False)
    """Videos that are a part whatever the artifact says."""
    within: FanOut | None = None
    """Only the videos that have a part in this one have any."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Step:
    """The function gets what it `reads` in that order, and returns what it `writes`, as a tuple if that is several.

    Its other arguments come by keyword: `options`, each model and `streams` artifact by its name, `results`, and in
    item scope `item`, or with a batch size `parts`. docs/architecture.md has examples.
    """

    name: str
    service: Service
    function: str
    """As `module:name`. It is imported only in the service's own workers."""
    version: int = 1
    """Raise it whenever the same inputs would give another output."""

    scope: Scope = "job"
    fan_out: FanOut | None = None
    """Without one, a step of video scope runs on every video."""
    batch_size: int | None = None
    """Parts for one task. The function then reads mappings, and yields an output for each part."""
    shares_batches: bool = False
    """A worker fills a batch up with the waiting tasks of other jobs."""
    when: Callable[[Options], object] = field(default=lambda _options: True)
    in_background: bool = False
    """Its tasks run beside the next steps. The one that reads its output waits, and shows their progress and time."""
    prepares: str | None = None
    """The later step that it works for. A job that ends before that one leaves it out."""

    reads: tuple[str, ...] = ()
    """Job values, and artifacts by name. Of several earlier steps that write one, the last that runs counts."""
    options: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    streams: tuple[str, ...] = ()
    """Artifacts too large to return, which the function writes to a file."""
    scratch: tuple[str, ...] = ()
    """Those of a video's artifacts that go once the job has used them. The rest are kept for later jobs."""
    writes_results: bool = False
    """It writes files for the user, and so runs in every job."""

    stage: str
    """The name that users see, from the paper where it has one."""
    is_timed: bool = True
    """Whether its time counts for its stage in `timings_s`."""
    progress_share: float = 1
    """Its rough part of a job's time, against the other steps'."""
    priority: Priority = "begun"
    """`new` for a step that brings a job to a service. Were its next tasks there as low, a backlog would end last."""
    is_slow: bool = False
    """On long videos, its tasks give way to those of short jobs."""

    @property
    def outputs(self) -> tuple[str, ...]:
        return *self.writes, *self.streams

    def keeps(self, artifact: str) -> bool:
        """What is of a whole job belongs to no one video, and so goes with the job."""
        return self.scope != "job" and artifact not in self.scratch
