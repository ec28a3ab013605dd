"""The command's cache of features, keyframes, captions and transcripts, which evicts what was used longest ago."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from keyclip.settings import Settings
from keyclip.stores import FolderStore, file_sha256

# A smaller file is hashed in less time than it takes to store the answer.
_REMEMBERED_FROM_BYTES = 20_000_000


class FeatureCache(FolderStore):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.cache_dir / "videos")
        self._limit_bytes = settings.feature_cache_gb * 1e9

    def open(self, key: str) -> BinaryIO:
        file = super().open(key)
        (self.root / key).touch()
        return file

    def sha256(self, video: Path) -> str:
        """Read once for as long as the file stays untouched."""
        stat = video.stat()
        version = ascii([video.resolve(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
        key = f"features/digests/{hashlib.sha256(version.encode()).hexdigest()}"
        with suppress(FileNotFoundError):
            return self.read(key).decode()
        digest = file_sha256(video)
        if stat.st_size >= _REMEMBERED_FROM_BYTES:
            self.write(key, digest.encode())
        return digest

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
