"""What a search is asked, and what it finds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from keyclip.errors import Failure, KeyclipError, describe_invalid, file_errors_translated
from keyclip.options import Line
from keyclip.schemas.match import Kind

DEFAULT_HITS = 20
DEFAULT_HITS_OF_ALL = 1000
MOST_HITS = 10_000
MOST_PICTURE_BYTES = 20_000_000
PICTURE_TOO_LARGE = Failure(
    code="upload_too_large",
    detail=f"A picture to search by may have up to {MOST_PICTURE_BYTES // 10**6} MB. Save a smaller copy.",
)


class Search(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    text: Line = None
    picture: bytes | None = None
    """The content of a picture file."""
    limit: Annotated[int | None, Field(ge=1, le=MOST_HITS)] = None
    all: bool = False
    """Also rank what is too weak to count as a match."""

    @model_validator(mode="after")
    def _check_query(self) -> Self:
        if (self.text is None) == (self.picture is None):
            raise ValueError("Give either words or a picture to search by")
        return self

    @property
    def most_hits(self) -> int:
        return self.limit or (DEFAULT_HITS_OF_ALL if self.all else DEFAULT_HITS)


def read_search(text: object, picture: Path | bytes | None, limit: object, is_all: object) -> Search:
    """From what a user gave."""
    if isinstance(picture, Path):
        with file_errors_translated(), picture.open("rb") as file:
            picture = file.read(MOST_PICTURE_BYTES + 1)
    if picture and len(picture) > MOST_PICTURE_BYTES:
        raise PICTURE_TOO_LARGE.error()
    try:
        return Search.model_validate({"text": text, "picture": picture, "limit": limit, "all": is_all})
    except ValidationError as error:
        raise KeyclipError("invalid_option", describe_invalid(error)) from None


class Hit(BaseModel):
    """A moment that fits a search."""

    video: str = Field(description="Its path, or on a server its name.")
    start_s: float
    end_s: float
    score: float = Field(description="From 0 to 1. A video's best match has 0.5 or more.")
    kind: Kind
    text: str = Field(description="What is said or written, or the query's objects that were detected.")


class JobHit(Hit):
    """A hit on a server."""

    job_id: str
    video_index: int = Field(ge=0, description="Among the job's videos.")
    thumbnail: str | None = Field(description="The URL of a JPEG on this server. A file of sound only has none.")


class JobHits(BaseModel):
    hits: list[JobHit]
    waiting_videos: int = Field(
        default=0,
        description="How many videos were left out because they are still being indexed. Absent if none were.",
        exclude_if=lambda count: not count,
    )


@dataclass
class IndexReport:
    """What became of the files under some paths."""

    indexed: int = 0
    known: int = 0
    """Indexed before, under this name or another."""
    forgotten: int = 0
    failures: dict[Path, Failure] = field(default_factory=dict)


def thumbnail_url(job_id: str, video_index: int, time_s: float) -> str:
    return f"/v1/jobs/{job_id}/videos/{video_index}/thumbnails/{round(time_s * 1000)}.jpg"
