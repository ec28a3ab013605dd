"""Keeps the captions that the user gave local jobs, by their video's content, so that a search finds them.

They are the user's work, and so lie apart from the index, which may be deleted.
"""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from keyclip.caption_corrections import Correction
from keyclip.retrieval.searched_captions import captions_after
from keyclip.schemas.job import JobRecord
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file

log = logging.getLogger(__name__)


class _StoredCaptions(BaseModel):
    format: Literal[1] = 1
    captions: list[Correction]


class OwnCaptions:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.data_dir / "own-captions"

    def contents(self) -> set[str]:
        """Of the videos that have any."""
        return {path.stem for path in self._folder.glob("*.json")}

    def of(self, content: str) -> list[Correction]:
        with suppress(FileNotFoundError, ValueError):
            return _StoredCaptions.model_validate_json(self._path(content).read_bytes()).captions
        return []

    def take_from(self, job: JobRecord, video: int) -> None:
        content = job.inputs.sources[video].content
        if captions_after(job, video, before := self.of(content)) == before:
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            if captions := captions_after(job, video, self.of(content)):
                with whole_file(self._path(content)) as file:
                    file.write(_StoredCaptions(captions=captions).model_dump_json().encode())
            else:
                self.forget(content)

    def forget(self, content: str) -> None:
        self._path(content).unlink(missing_ok=True)

    def _path(self, content: str) -> Path:
        return self._folder / f"{content}.json"


def note_own_captions(job: JobRecord, settings: Settings) -> None:
    """For a job that has ended. A data folder that cannot be written does not fail it."""
    if job.state.status == "succeeded":
        try:
            for video in {clip.video for clip in job.inputs.options.clips or () if clip.caption is not None}:
                OwnCaptions(settings).take_from(job, video)
        except OSError as error:
            log.warning("Searches will not find this job's captions: %s", error)
