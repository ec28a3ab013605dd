"""Keeps features, keyframes, captions and transcripts between runs, and evicts what was used longest ago."""

import os
from collections.abc import Container
from contextlib import suppress
from typing import BinaryIO

from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore


class ArtifactCache(FolderStore):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.artifact_cache_dir)
        self._limit_bytes = settings.feature_cache_gb * 1e9

    def open(self, key: str) -> BinaryIO:
        file = super().open(key)
        os.utime(file.fileno())
        return file

    def evict(self, in_use: Container[str] = ()) -> None:
        """`in_use` holds the prefixes of what must stay."""
        self.delete_abandoned()
        with suppress(FileNotFoundError):  # Another process is at it too.
            stats = {path: path.stat() for path in self.root.glob("features/*/*")}
            excess_bytes = sum(stat.st_size for stat in stats.values()) - self._limit_bytes
            for path in sorted(stats, key=lambda path: stats[path].st_mtime):
                if excess_bytes > 0 and path.parent.relative_to(self.root).as_posix() not in in_use:
                    path.unlink()
                    excess_bytes -= stats[path].st_size
                    with suppress(OSError):
                        path.parent.rmdir()
