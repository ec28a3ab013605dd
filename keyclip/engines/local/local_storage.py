"""What the command's steps read and write: a scratch folder, the cache, and the user's videos where they lie."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from keyclip.engines.local.artifact_cache import FeatureCache
from keyclip.pipeline.runner import Context
from keyclip.schemas.source import Source
from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore
from keyclip.storage.pinned_file import FILE_CHANGED, open_pinned


@dataclass(frozen=True)
class LocalContext(Context):
    blobs: FolderStore
    feature_cache: FeatureCache

    def link_video(self, source: Source, video: Path) -> None:
        """Anew for each job, as an earlier file with this content may have changed since."""
        link = self.blobs.root / source.key
        link.parent.mkdir(parents=True, exist_ok=True)
        (new_link := link.with_suffix(".new")).symlink_to(video.resolve())
        new_link.replace(link)

    def open_video(self, source: Source) -> BinaryIO:
        """Gives only bytes of the hash under which a step caches what it makes of them."""
        video = (self.blobs.root / source.key).resolve()
        try:
            return open_pinned(video, lambda path: self.feature_cache.sha256(path) == source.content)
        except FileNotFoundError:
            raise FILE_CHANGED.error() from None


def local_context(settings: Settings, scratch: Path) -> LocalContext:
    blobs = FolderStore(scratch)
    return LocalContext(settings, blobs, feature_cache=FeatureCache(settings), handoff=blobs)
