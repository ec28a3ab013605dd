"""A server's library: its jobs, grouped by the videos that they were made from."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from keyclip.options import Line
from keyclip.schemas.job import Job


class LibraryVideo(BaseModel):
    """A video, or several that were combined, with all that was cut from it."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str
    name: Annotated[str, Field(description="The one that you gave it, or else that of its file.")]
    title: Annotated[str, Field(description="What Keyclip takes it to be about. Empty until a job has succeeded.")] = ""
    duration_s: float | None = None
    picture: Annotated[str | None, Field(description="The URL of a JPEG on this server.")] = None
    cut_count: int
    cuts: Annotated[list[Job], Field(description="Its newest jobs, up to 50, the newest first and without results.")]


class LibraryPage(BaseModel):
    videos: list[LibraryVideo]
    next_cursor: str | None


class Renaming(BaseModel):
    name: Annotated[Line, Field(description="Empty gives it its file's name again.")]
