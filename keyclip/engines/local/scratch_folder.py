"""A folder for one engine's passing files."""

import shutil
import uuid
from contextlib import suppress

from filelock import FileLock, Timeout

from keyclip.settings import Settings


class ScratchFolder:
    """Not in the system's temporary folder, which is often memory: a long video's sound takes gigabytes."""

    def __init__(self, settings: Settings) -> None:
        self._runs = settings.cache_dir / "runs"
        self.path = self._runs / uuid.uuid4().hex
        self._lock = FileLock(self.path / "lock", thread_local=False)
        self.claim()

    def claim(self) -> None:
        """Make and lock the folder: at first, and again if someone has deleted the cache since."""
        if (self.path / "lock").exists():
            return
        self._lock.release(force=True)
        self._runs.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A run that was killed leaves its folder, and no longer holds the lock in it.
        with FileLock(self._runs / "lock"):
            for lock in self._runs.glob("*/lock"):
                with suppress(Timeout, FileNotFoundError), FileLock(lock, timeout=0):
                    shutil.rmtree(lock.parent, ignore_errors=True)
            self.path.mkdir(exist_ok=True)
            self.path.chmod(0o700)
            self._lock.acquire()

    def close(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._lock.release(force=True)
