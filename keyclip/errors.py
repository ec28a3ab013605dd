"""Failures that a user can act on."""

from pydantic import BaseModel, Field, ValidationError


class Failure(BaseModel):
    """Why a job failed: a stable code for programs, and a sentence for people."""

    code: str
    detail: str
    video: int | None = Field(
        default=None,
        description="In a job of several videos, the one at fault.",
        exclude_if=lambda video: video is None,
    )

    def error(self) -> "KeyclipError":
        return KeyclipError(self.code, self.detail, self.video)


class KeyclipError(Exception):
    """Its message is shown to users as it is, so it names the cause and holds no server path."""

    def __init__(self, code: str, detail: str, video: int | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.video = video

    @property
    def failure(self) -> Failure:
        return Failure(code=self.code, detail=self.detail, video=self.video)


CANCELED = Failure(code="canceled", detail="The job was canceled.")
SOUND_ONLY = Failure(
    code="sound_only", detail="The file has sound only. Use the `transcribe` option to summarise what is said in it."
)
DISK_FULL = Failure(code="disk_full", detail="The disk is full. Free some space, then try again.")


def describe_invalid(error: ValidationError, prefix: str = "") -> str:
    """One line that names each wrong field. `prefix` turns field names into variable names."""
    problems = []
    for problem in error.errors():
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        name = ".".join(str(part) for part in problem["loc"])
        problems.append(f"{prefix + name.upper() if prefix else name}: {message}" if name else message)
    return "; ".join(problems) + "."
