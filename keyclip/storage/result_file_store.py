"""The files that a job makes for its user, by their paths in the result."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from keyclip.schemas.job import results_prefix
from keyclip.storage.job_storage import JobStorage


class ResultFiles:
    def __init__(self, storage: JobStorage, job_id: str) -> None:
        self._blobs, self._prefix = storage.blobs, results_prefix(job_id)
        self._cache_dir = storage.settings.cache_dir

    def open(self, path: str) -> BinaryIO:
        return self._blobs.open(f"{self._prefix}/{path}")

    def read(self, path: str) -> bytes:
        return self._blobs.read(f"{self._prefix}/{path}")

    def write(self, path: str, content: bytes) -> None:
        self._blobs.write(f"{self._prefix}/{path}", content)

    @contextmanager
    def create_seekable(self, path: str) -> Iterator[BinaryIO]:
        """For a muxer, which has to seek as no store allows. A file without a name cannot outlive a killed worker."""
        self._cache_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=self._cache_dir) as file:
            yield file
            file.seek(0)
            with self._blobs.create(f"{self._prefix}/{path}") as stored:
                shutil.copyfileobj(file, stored)
