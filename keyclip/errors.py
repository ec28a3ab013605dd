"""Failures that a user can act on."""

import errno
from collections.abc import Iterator, Sized
from contextlib import contextmanager

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from keyclip.text_cleaning import excerpt

_PROBLEMS_SHOWN = 3
# By the type of pydantic's error, with fields from its context.
_WORDING = {
    "string_too_long": "it has {length:,} characters, and the limit is {max_length:,}",
    "too_long": "it has {length:,} entries, and the limit is {max_length:,}",
    "too_short": "give at least {min_length}",
    "greater_than": "give more than {gt:,.15g}",
    "greater_than_equal": "give {ge:,.15g} or more",
    "less_than": "give less than {lt:,.15g}",
    "less_than_equal": "give {le:,.15g} or less",
    "literal_error": "choose {expected}",
    "missing": "it is missing",
    "extra_forbidden": "Keyclip does not know this name",
    "string_type": "give text",
    "string_unicode": "give valid Unicode text",
    "model_type": "give an object with named fields",
    **dict.fromkeys(("tuple_type", "list_type"), "give a list"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "give true or false"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "give a number"),
    **dict.fromkeys(("int_type", "int_parsing", "int_parsing_size", "int_from_float"), "give a whole number"),
}


class Failure(BaseModel):
    """Why a job failed: a stable code for programs, and a sentence for people."""

    code: str
    detail: str
    video: int | None = Field(
        default=None,
        description="In a job of several videos, the one at fault.",
        exclude_if=lambda video: video is None,
    )

    def error(self) -> KeyclipError:
        return KeyclipError(self.code, self.detail, self.video)


class KeyclipError(Exception):
    """Its message is shown to users as it is, so it names the cause and holds no server path.

    Attributes:
        code: A stable name for programs, such as `not_a_video`.
        detail: The message.
        video: Among several videos, the index of the one at fault.
    """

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
    code="sound_only",
    detail="The file has sound only. Turn the `transcribe` option on to summarise what is said in it.",
)
DISK_FULL = Failure(code="disk_full", detail="The disk is full. Free some space, then try again.")


def file_error(error: OSError, video: int | None = None) -> KeyclipError:
    """For a file on the user's own machine."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL.error()
    cause = f"{error.strerror or error}."
    return KeyclipError("file_error", f"{error.filename}: {cause}" if error.filename else cause, video)


@contextmanager
def file_errors_translated() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise file_error(error) from error


def missing_extra(error: ModuleNotFoundError, extra: str = "all") -> KeyclipError:
    detail = f"This needs `{error.name}`, which is not installed. Install Keyclip with its extra, as keyclip[{extra}]."
    return KeyclipError("missing_extra", detail)


def describe_invalid(error: ValidationError, prefix: str = "") -> str:
    """One short line that names the first wrong fields. `prefix` turns field names into variable names."""
    problems = error.errors()
    # A list that is left empty by its wrong entries is not too short as well.
    problems = [problem for problem in problems if problem["type"] != "too_short" or not problem["input"]] or problems
    described = [_describe(problem, prefix) for problem in problems[:_PROBLEMS_SHOWN]]
    if len(problems) > _PROBLEMS_SHOWN:
        described.append(f"and {len(problems) - _PROBLEMS_SHOWN:,} more")
    return "; ".join(described) + "."


def _describe(problem: ErrorDetails, prefix: str) -> str:
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if wording := _WORDING.get(problem["type"]):
        length = len(problem["input"]) if isinstance(problem["input"], Sized) else 0
        message = wording.format(length=length, **problem.get("ctx", {}))
    name = ", ".join(f"number {part + 1}" if isinstance(part, int) else excerpt(part) for part in problem["loc"])
    return f"{prefix + name.upper() if prefix else name}: {message}" if name else message


def given[T](value: T | None) -> T:
    """A value that cannot be missing where it is asked for."""
    if value is None:
        raise RuntimeError("A value is missing that an earlier step should have given.")
    return value
