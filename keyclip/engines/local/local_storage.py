"""What local jobs read and write: a scratch folder, the cache, and the user's videos where they lie."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from keyclip.engines.local.artifact_cache import ArtifactCache
from keyclip.schemas.source import StoredFile
from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore
from keyclip.storage.checksums import remembered_sha256
from keyclip.storage.file_change_guard import FILE_CHANGED, open_pinned
from keyclip.storage.job_storage import JobStorage


@dataclass(frozen=True)
class LocalStorage(JobStorage):
    blobs: FolderStore
    cache: ArtifactCache

    @classmethod
    def at(cls, scratch: Path, settings: Settings) -> Self:
        return cls(settings, FolderStore(scratch), ArtifactCache(settings))

    def link_video(self, source: StoredFile, video: Path) -> None:
        """Anew for each job, as an earlier file with this content may have changed since."""
        link = self.blobs.root / source.key
        link.parent.mkdir(parents=True, exist_ok=True)
        (new_link := link.with_suffix(".new")).symlink_to(video)
        new_link.replace(link)

    def is_linked(self, source: StoredFile) -> bool:
        return (self.blobs.root / source.key).is_symlink()

    def clear_scratch(self) -> None:
        """Only while no job runs: its links, its results and what a stopped process left half written all go."""
        for folder in self.blobs.root.glob("*/"):
            shutil.rmtree(folder, ignore_errors=True)

    def open_video(self, source: StoredFile) -> BinaryIO:
        """Gives only bytes of the hash under which a step caches what it makes of them."""
        video = (self.blobs.root / source.key).resolve()
        try:
            return open_pinned(video, lambda path: remembered_sha256(path, self.settings) == source.content)
        except FileNotFoundError:
            raise FILE_CHANGED.error() from None
