"""The command's cache of features, which evicts what was used longest ago."""

from contextlib import suppress
from typing import BinaryIO

from keyclip.settings import Settings
from keyclip.stores import FolderStore


class FeatureCache(FolderStore):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.cache_dir / "videos")
        self._limit_bytes = settings.feature_cache_gb * 1e9

    def open(self, key: str) -> BinaryIO:
        file = super().open(key)
        (self.root / key).touch()
        return file

    def evict(self) -> None:
        self.delete_abandoned()
        with suppress(FileNotFoundError):  # Another process is at it too.
            stats = {path: path.stat() for path in self.root.glob("features/*/*")}
            excess_bytes = sum(stat.st_size for stat in stats.values()) - self._limit_bytes
            for path in sorted(stats, key=lambda path: stats[path].st_mtime):
                if excess_bytes > 0:
                    path.unlink()
                    excess_bytes -= stats[path].st_size
                    with suppress(OSError):
                        path.parent.rmdir()
