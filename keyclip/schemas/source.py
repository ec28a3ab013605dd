"""One of a job's videos: its name, its transcripts, and where they and its artifacts are stored."""

from pathlib import PurePosixPath

from pydantic import BaseModel

from keyclip.text_cleaning import printable


class StoredFile(BaseModel):
    """A file that the user gave."""

    name: str
    """Only ever shown. Files are found by content."""
    folder: str = ""
    """Under the media root. Only ever written into editor timelines."""
    fingerprint: str
    """An upload's SHA-256, or for a `location`, a digest of its name, size and version."""
    content: str
    """Names the stored video and its artifacts, which jobs on the same video share."""
    location: str | None = None
    """The path or S3 URL of a video that is read in place."""

    @property
    def video_prefix(self) -> str:
        return f"videos/{self.content}"

    @property
    def key(self) -> str:
        return f"{self.video_prefix}/video"

    @property
    def artifacts_prefix(self) -> str:
        return f"features/{self.content}"


class TranscriptFile(StoredFile):
    is_found: bool = False
    """It only lay beside the video, and is passed over unless it holds the video's speech."""


class Source(StoredFile):
    transcripts: list[TranscriptFile] = []
    """The one that the user gave, or those that were found, the likeliest first."""


def display_name(file_name: str) -> str:
    """A user's file name as one line of valid text, without its folders."""
    return printable(file_name.replace("\\", "/").rpartition("/")[2][:255]) or "video"


def relative_folder(file_name: str) -> str:
    """The folders in a name such as `day-1/ride.mp4`, unless they lead out of the media root."""
    folder = PurePosixPath(printable(file_name[:4096])).parent
    return "" if folder.is_absolute() or ".." in folder.parts else "/".join(folder.parts)
