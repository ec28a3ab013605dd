"""The command's cache of features, keyframes, captions and transcripts, which evicts what was used longest ago."""

import hashlib
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore
from keyclip.storage.pinned_file import file_version, open_pinned

# A smaller file is hashed in less time than it takes to store the answer.
_REMEMBERED_FROM_BYTES = 20_000_000
# File systems keep times in steps, FAT's the longest. Within one step, a file can change and keep its times.
_TIME_STEP_NS = 2 * 10**9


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
        """Read once for as long as the file stays untouched. Raises if it changes meanwhile."""
        with open_pinned(video) as file:
            version = file_version(file.fileno())
            key = f"features/digests/{hashlib.sha256(ascii([video.resolve(), version]).encode()).hexdigest()}"
            if key in self._digests:
                return self._digests[key]
            with suppress(FileNotFoundError):
                return self._digests.setdefault(key, self.read(key).decode())
            is_settled = abs(time.time_ns() - version.changed_ns) > _TIME_STEP_NS
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if is_settled:
            self._digests[key] = digest
            if version.size_bytes >= _REMEMBERED_FROM_BYTES:
                self.write(key, digest.encode())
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
