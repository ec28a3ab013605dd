"""The command's cache of features, keyframes, captions and transcripts, which evicts what was used longest ago."""

import hashlib
from collections.abc import Container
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
        self._digests: dict[str, str] = {}

    def open(self, key: str) -> BinaryIO:
        file = super().open(key)
        (self.root / key).touch()
        return file

    def sha256(self, video: Path) -> str:
        """Read once for as long as the file stays untouched."""
        stat = video.stat()
        version = ascii([video.resolve(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
        if version not in self._digests:
            is_large = stat.st_size >= _REMEMBERED_FROM_BYTES
            self._digests[version] = self._stored_sha256(video, version) if is_large else file_sha256(video)
        return self._digests[version]

    def _stored_sha256(self, video: Path, version: str) -> str:
        key = f"features/digests/{hashlib.sha256(version.encode()).hexdigest()}"
        with suppress(FileNotFoundError):
            return self.read(key).decode()
        self.write(key, (digest := file_sha256(video)).encode())
        return digest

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
