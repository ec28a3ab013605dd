"""Where an engine keeps its jobs' videos, artifacts and results."""

from dataclasses import dataclass
from typing import BinaryIO

from keyclip.errors import KeyclipError
from keyclip.schemas.job import scratch_prefix
from keyclip.schemas.source import StoredFile
from keyclip.settings import Settings
from keyclip.storage.blobs import BlobStore
from keyclip.storage.in_place_sources import open_source


@dataclass(frozen=True)
class JobStorage:
    settings: Settings
    blobs: BlobStore
    """Videos, scratch artifacts and results."""
    cache: BlobStore
    """The artifacts that later jobs on the same video use too."""

    def open_video(self, source: StoredFile) -> BinaryIO:
        if source.location:
            return open_source(source.location, source.fingerprint, self.settings)
        try:
            return self.blobs.open(source.key)
        except FileNotFoundError:
            raise KeyclipError("video_missing", "The video has gone from the store. Submit it again.") from None

    def store_of(self, artifact_key: str) -> BlobStore:
        return self.blobs if artifact_key.startswith(scratch_prefix("")) else self.cache

    def has_artifact(self, key: str) -> bool:
        return self.store_of(key).has(key)

    def open_artifact(self, key: str) -> BinaryIO:
        try:
            return self.store_of(key).open(key)
        except FileNotFoundError:
            raise _gone() from None

    def read_artifact(self, key: str) -> bytes:
        try:
            return self.store_of(key).read(key)
        except FileNotFoundError:
            raise _gone() from None


def _gone() -> KeyclipError:
    detail = "What was measured of the video has gone from the store. Submit the video again."
    return KeyclipError("features_missing", detail)
