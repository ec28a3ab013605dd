"""Drives the flow on this machine, with a process pool and no Redis."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from itertools import islice
from pathlib import Path

from keyclip.cached import read_captions, recall
from keyclip.engines.local.artifact_cache import FeatureCache
from keyclip.engines.local.local_storage import local_context
from keyclip.engines.local.process_pool import Pool, size
from keyclip.engines.local.scratch_folder import scratch_folder
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.pipeline import state_machine
from keyclip.pipeline.table import PHASES
from keyclip.pipeline.task import TaskId
from keyclip.schemas.features import Features
from keyclip.schemas.job import Input, Job, JobRecord, Phase, Service, now
from keyclip.schemas.source import Source, display_name, relative_folder
from keyclip.settings import Settings
from keyclip.storage.pinned_file import open_pinned

_EVICT_EVERY_S = 60
_BLOCK_BYTES = 1 << 20


class LocalEngine:
    def __init__(self, settings: Settings, scratch: Path, pool: Pool) -> None:
        self.scratch, self._pool, self._settings = scratch, pool, settings
        self._context = local_context(settings, scratch)
        self.cache = self._context.feature_cache
        self._evicted_s = time.monotonic()
        # A second job fills the cores that the first leaves idle, and a short video can use only one process.
        self._jobs_at_once = max(settings.feature_processes, 2)
        # A combined job comes back without each video that is refused, and must not read the rest again.
        self._check_header = cache(partial(_check_header, settings))

    def job(
        self, video: Path | Sequence[Path], options: Options, last_phase: Phase = "publish", names: Sequence[str] = ()
    ) -> JobRecord:
        """A job that starts from whatever is cached. `names` are the videos' paths under the media root."""
        started_s, inputs = time.monotonic(), []
        for index, path in enumerate([video] if isinstance(video, Path) else video):
            try:
                inputs.append(self._input(path, names[index] if names else path.name, options))
            except KeyclipError as error:
                raise KeyclipError(error.code, error.detail, index) from None
        timings_s = {"save": time.monotonic() - started_s}
        job = JobRecord(inputs=inputs, options=options, last_phase=last_phase, timings_s=timings_s)
        self._pool.open(*_surely_needed(job))  # Now, so that their models load while the first steps run.
        return job

    def run(self, jobs: Iterable[JobRecord], on_progress: Callable[[Job], object]) -> Iterator[JobRecord]:
        """Yield each job as it ends."""
        unstarted, active = iter(jobs), dict[str, JobRecord]()
        waiting: list[TaskId] = []
        while True:
            active |= {job.id: job for job in islice(unstarted, self._jobs_at_once - len(active))}
            if not active:
                return
            for job in active.values():
                waiting += state_machine.next_steps(job, partial(size, settings=self._settings), now())
            waiting = [step for step in waiting if step.job_id in active and not self._try(active[step.job_id], step)]
            for job in active.values():
                on_progress(state_machine.view(job))
            if ended := [job for job in active.values() if job.finished]:
                for job in ended:
                    self._context.discard_scratch(active.pop(job.id))
                    yield job
                self._evict(active.values())
                continue
            for step, outcome in self._pool.finished():
                if outcome is None:
                    waiting.insert(0, step)
                elif step.job_id in active:
                    state_machine.finish(active[step.job_id], step, outcome, now())

    def run_one(self, job: JobRecord, on_progress: Callable[[Job], object]) -> JobRecord:
        (ended,) = self.run([job], on_progress)
        if ended.error:
            raise ended.error.error()
        return ended

    def stream(self, job: JobRecord, path: str) -> Iterator[bytes]:
        with self._context.blobs.open(job.file_key(path)) as file:
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")

    def discard(self, job: JobRecord) -> None:
        self._context.blobs.delete_under(job.files_prefix)

    def features(self, job: JobRecord) -> Features:
        return Features.from_bytes(self._context.read_cached(job.inputs[0].features_key))

    def _input(self, video: Path, name: str, options: Options) -> Input:
        sha256 = self.cache.sha256(video)
        source = Source(name=display_name(name), folder=relative_folder(name), fingerprint=sha256, content=sha256)
        self._context.link_video(source, video)
        one = recall(self._context, Input(source=source), options)
        one.captions = read_captions(self._context, source, options.beam_width)
        if not one.features_cached:
            self._check_header(video, sha256, sound_will_do=options.transcribe)
        return one

    def _evict(self, active: Iterable[JobRecord]) -> None:
        """Not only at the end, as a run through an archive can take days."""
        if time.monotonic() - self._evicted_s >= _EVICT_EVERY_S:
            self.cache.evict(in_use={one.source.features_prefix for job in active for one in job.inputs})
            self._evicted_s = time.monotonic()

    def _try(self, job: JobRecord, step: TaskId) -> bool:
        """False if the step has to wait for a process."""
        self._pool.open(service := PHASES[step.phase].service)
        if not self._pool.has_room(service):
            return False
        if state_machine.begin(job, step, now()):
            self._pool.start(service, job, step)
        return True


def _check_header(settings: Settings, video: Path, _version: str, *, sound_will_do: bool) -> None:
    """Refuse what is plainly no video before any model is fetched for it."""
    from keyclip.media.demuxer import VideoFile  # A re-cut is spared this import.
    from keyclip.media.stream_choice import check_header

    check_header(VideoFile(lambda: open_pinned(video), settings), sound_will_do=sound_will_do)


def _surely_needed(job: JobRecord) -> list[Service]:
    summarises = job.last_phase == "publish"
    needed: dict[Service, bool] = {
        "features": not all(one.features_cached for one in job.inputs),
        "classifier": summarises,
        "captioner": summarises and job.options.captions and not any(one.captions for one in job.inputs),
        "renderer": summarises,
    }
    return [service for service, is_needed in needed.items() if is_needed]


@contextmanager
def local_engine(settings: Settings) -> Iterator[LocalEngine]:
    with ExitStack() as cleanup:
        cleanup.callback(FeatureCache(settings).evict)
        scratch = cleanup.enter_context(scratch_folder(settings))
        yield LocalEngine(settings, scratch, cleanup.enter_context(closing(Pool(settings, scratch))))
