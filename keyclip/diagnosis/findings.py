"""What `keyclip doctor` finds."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

Topic = Literal["settings", "packages", "hardware", "models", "disk", "redis", "store"]
Status = Literal["ok", "note", "problem"]


class Finding(BaseModel):
    """The result of one check."""

    topic: Topic
    status: Status = Field(description="Only a `problem` would stop a job. A `note` is worth knowing.")
    detail: str
    advice: str | None = Field(default=None, description="What to do about a note or a problem.")


class Diagnosis(BaseModel):
    """The findings about one machine."""

    findings: list[Finding]

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "problem"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        """Whether nothing was found that would stop a job."""
        return not self.problems


def ok(topic: Topic, detail: str) -> Finding:
    return Finding(topic=topic, status="ok", detail=detail)


def note(topic: Topic, detail: str, advice: str) -> Finding:
    return Finding(topic=topic, status="note", detail=detail, advice=advice)


def problem(topic: Topic, detail: str, advice: str) -> Finding:
    return Finding(topic=topic, status="problem", detail=detail, advice=advice)
