"""One run of a step's function: what it is given, and what comes of it."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from keyclip.errors import Failure
from keyclip.pipeline.step import Part
from keyclip.schemas.job import CurrentStep, JobInputs
from keyclip.schemas.source import Source
from keyclip.schemas.summary import Summary


class TaskId(BaseModel):
    """All that a queue message carries."""

    model_config = ConfigDict(frozen=True)

    job_id: str
    number: int


class Task(BaseModel):
    """It holds only what its step declares, for its own parts, so a worker never needs the whole job."""

    job_id: str
    step: str
    parts: list[Part]
    sources: dict[int, Source]
    """Of its parts' videos."""
    is_combined: bool
    """The job has several videos."""
    recipe: dict[str, str]
    """The entries from which its keys derive."""
    options: dict[str, Any]
    values: dict[str, Any]
    """The job values that it reads, apart from its sources."""
    input_keys: dict[str, list[tuple[Part, str]]]
    output_keys: list[dict[str, str]]
    """For each part, by artifact."""

    def fits(self, recipe: dict[str, str]) -> bool:
        """Whether a worker of this recipe would make the artifacts that the task's keys stand for."""
        return self.recipe.items() <= recipe.items()

    def blame(self, failure: Failure) -> Failure:
        """Among several videos, name the one at fault."""
        video = next(iter(self.sources)) if failure.video is None and len(self.sources) == 1 else failure.video
        if video is None or not self.is_combined:
            return Failure(code=failure.code, detail=failure.detail)
        return Failure(code=failure.code, detail=f"{self.sources[video].name}: {failure.detail}", video=video)


class Plan(BaseModel):
    """The next step that has work to do. It has no tasks only if there is none left."""

    step: CurrentStep
    tasks: list[Task]
    recipe: dict[str, str]
    duration_s: float | None
    spent_prefixes: list[str]
    """Of the scratch artifacts that no later step reads."""

    def numbered(self, planning: TaskId) -> dict[int, Task]:
        """Its tasks take the numbers after that of the task that made it."""
        return dict(enumerate(self.tasks, planning.number + 1))


class Outcome(BaseModel):
    """What a task tells its job. Artifacts go to a store instead."""

    failure: Failure | None = None
    plan: Plan | None = None
    summary: Summary | None = None
    """The result so far."""
    other_recipe: dict[str, str] | None = None
    """The worker's own, if it differs from the task's. The task was then not run."""
    other_inputs: JobInputs | None = None
    """The job's, less a bad video that the task met."""
