"""Drives the flow on this machine, with a process pool and no Redis."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from keyclip import flow
from keyclip.errors import KeyclipError
from keyclip.features import Features
from keyclip.job import Job, JobRecord, Phase, Service, Source, Step, display_name, now
from keyclip.options import Options
from keyclip.settings import Settings
from keyclip.steps import given, prepare
from keyclip.video.packets import VideoFile
from keyclip.video.streams import check_header
from keyclip_cli.feature_cache import FeatureCache
from keyclip_cli.pool import Pool, local_context, size

# A second job fills the cores that the first leaves idle at its start and end.
_JOBS_AT_ONCE = 2


class LocalEngine:
    def __init__(self, services: Sequence[Service], settings: Settings, scratch: Path, cleanup: ExitStack) -> None:
        self._services, self.scratch, self._cleanup = services, scratch, cleanup
        self._context = local_context(settings, scratch)
        self._pool: Pool | None = None

    def start(self, first_video: Path) -> None:
        """Fetch models and start workers, once a video has shown that the wait will be of use."""
        if self._pool is None:
            check_header(VideoFile(lambda: first_video.open("rb"), self._context.settings))
            for service in self._services:
                prepare(service, self._context.settings)
            self._pool = self._cleanup.enter_context(
                closing(Pool(self._services, self._context.settings, self.scratch))
            )

    def job(self, video: Path, options: Options, last_phase: Phase = "publish") -> JobRecord:
        self.start(video)
        started_s = time.monotonic()
        with video.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        source = Source(name=display_name(video.name), fingerprint=sha256, content=sha256)
        link = self.scratch / source.key
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(video.resolve())
        timings_s = {"save": time.monotonic() - started_s}
        return JobRecord(source=source, options=options, last_phase=last_phase, timings_s=timings_s)

    def run(self, jobs: Iterable[JobRecord], on_progress: Callable[[Job], object]) -> Iterator[JobRecord]:
        """Yield each job as it ends."""
        unstarted, active = iter(jobs), dict[str, JobRecord]()
        waiting: list[Step] = []
        while True:
            active |= {job.id: job for job in islice(unstarted, _JOBS_AT_ONCE - len(active))}
            if not active:
                return
            for job in active.values():
                waiting += flow.next_steps(job, partial(size, settings=self._context.settings), now())
            waiting = [step for step in waiting if step.job_id in active and not self._try(active[step.job_id], step)]
            for job in active.values():
                on_progress(flow.view(job))
            if ended := [job for job in active.values() if job.finished]:
                for job in ended:
                    self._context.discard_scratch(active.pop(job.id))
                    yield job
                continue
            for step, outcome in given(self._pool).finished():
                if outcome is None:
                    waiting.insert(0, step)
                elif step.job_id in active:
                    flow.finish(active[step.job_id], step, outcome, now())

    def run_one(self, job: JobRecord, on_progress: Callable[[Job], object]) -> JobRecord:
        (ended,) = self.run([job], on_progress)
        if ended.error:
            raise KeyclipError(ended.error.code, ended.error.detail)
        return ended

    def read(self, job: JobRecord, path: str) -> bytes:
        return self._context.blobs.read(job.file_key(path))

    def features(self, job: JobRecord) -> Features:
        return Features.from_bytes(self._context.feature_cache.read(given(job.features_key)))

    def _try(self, job: JobRecord, step: Step) -> bool:
        """False if the step has to wait for a process."""
        pool, service = given(self._pool), flow.PHASES[step.phase].service
        if not pool.has_room(service):
            return False
        if flow.begin(job, step, now()):
            pool.start(service, job, step)
        return True


@contextmanager
def local_engine(services: Sequence[Service], settings: Settings) -> Iterator[LocalEngine]:
    with ExitStack() as cleanup:
        cleanup.callback(FeatureCache(settings).evict)
        yield LocalEngine(services, settings, cleanup.enter_context(_scratch_folder(settings)), cleanup)


@contextmanager
def _scratch_folder(settings: Settings) -> Iterator[Path]:
    """Not in the system's temporary folder, which is often memory: a long video's sound takes gigabytes."""
    (runs := settings.cache_dir / "runs").mkdir(mode=0o700, parents=True, exist_ok=True)
    # A run that was killed leaves its folder, and no longer holds the lock in it.
    with FileLock(runs / "lock"):
        for lock in runs.glob("*/lock"):
            with suppress(Timeout, FileNotFoundError), FileLock(lock, timeout=0):
                shutil.rmtree(lock.parent, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=runs))
        held = FileLock(folder / "lock").acquire()
    with held:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
