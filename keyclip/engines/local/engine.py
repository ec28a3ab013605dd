"""Runs the pipeline on this machine, with a process pool and no Redis."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import TYPE_CHECKING

from keyclip.engines.local.artifact_cache import ArtifactCache
from keyclip.engines.local.local_storage import LocalStorage
from keyclip.engines.local.own_captions import note_own_captions
from keyclip.engines.local.process_pool import ProcessPool
from keyclip.engines.local.scratch_folder import ScratchFolder
from keyclip.errors import KeyclipError
from keyclip.file_suffixes import SOUND_SUFFIXES, TRANSCRIPT_SUFFIXES
from keyclip.local_video_paths import checked_music
from keyclip.media.interrupts import interrupts_deferred
from keyclip.models.registry import model_name
from keyclip.options import MOST_VIDEOS, Options
from keyclip.pipeline import state_machine
from keyclip.pipeline.artifact_keys import ArtifactKeys
from keyclip.pipeline.job_view import view
from keyclip.pipeline.planner import plan_next_step
from keyclip.pipeline.recipe import Recipe, recipe_of
from keyclip.pipeline.step import Part
from keyclip.pipeline.table import STEPS_BY_NAME, steps_of
from keyclip.pipeline.task import Outcome, Task, TaskId
from keyclip.schemas.job import Job, JobInputs, JobRecord, JobState, now, results_prefix, scratch_prefix
from keyclip.schemas.source import Source, StoredFile, TranscriptFile, display_name, relative_folder
from keyclip.settings import Settings
from keyclip.storage.checksums import remembered_sha256
from keyclip.storage.file_change_guard import open_pinned
from keyclip.storage.result_file_store import ResultFiles
from keyclip.transcripts.sidecars import TranscriptPath, transcript_paths

if TYPE_CHECKING:
    from keyclip.schemas.features import Features

LAST_STEP = "publish"
FEATURES_STEP = "join"
"""The last step of a job that is only to extract features."""

_MUSIC_STEP, _PROBE_STEP = "read_music", "probe"
_EVICT_EVERY_S = 60
_BLOCK_BYTES = 1 << 20
_MOST_RESTARTS = 3


@dataclass
class LocalJob(JobRecord):
    tasks: dict[int, Task] = field(default_factory=dict)
    """Those that are planned and not yet done, by number."""
    paths: list[Path] = field(default_factory=list)
    """Of its inputs' `files`, with links followed."""
    restarts: int = 0


class LocalEngine:
    def __init__(self, settings: Settings, scratch: ScratchFolder, pool: ProcessPool) -> None:
        self.storage, self.pool = LocalStorage.at(scratch.path, settings), pool
        self._settings, self._scratch = settings, scratch
        self._evicted_s = time.monotonic()
        # A second job fills the cores that the first leaves idle, and a short video can use only one process.
        self._jobs_at_once = max(settings.feature_processes, 2)
        # A combined job comes back without each video that is refused, and must not read the rest again.
        self._check_header = lru_cache(MOST_VIDEOS)(partial(_check_header, settings))

    @cached_property
    def recipe(self) -> Recipe:
        return recipe_of(self._settings)

    def job(
        self, video: Path | Sequence[Path], options: Options, last_step: str = LAST_STEP, names: Sequence[str] = ()
    ) -> LocalJob:
        """A job that starts from whatever is cached. `names` are the videos' paths under the media root."""
        started_s, paths = time.monotonic(), [video] if isinstance(video, Path) else list(video)
        sources = []
        transcripts = transcript_paths(paths, options)
        for index, path in enumerate(paths):
            with _blaming(index):
                sources.append(self._source(path, names[index] if names else path.name, transcripts[index]))
        music = [Path(options.music)] if options.music else []
        inputs = JobInputs(sources=sources, options=options, music=next(map(self._music, music), None))
        state = JobState(name=inputs.name, last_step=last_step, timings_s={"save": time.monotonic() - started_s})
        files = [*paths, *(transcript.path for own in transcripts for transcript in own), *music]
        self._begin(job := LocalJob(state, inputs, paths=[path.resolve() for path in files]))
        if state.step.name in (_MUSIC_STEP, _PROBE_STEP):
            for index in (index for task in job.tasks.values() for index in task.sources):
                with _blaming(index):
                    self._check_header(paths[index], sources[index].content, allow_audio_only=options.may_follow_speech)
        self._start_services(job)
        return job

    def run(self, jobs: Iterable[LocalJob], on_progress: Callable[[Job], object]) -> Iterator[LocalJob]:
        """Yield each job as it ends."""
        unstarted, active = iter(jobs), dict[str, LocalJob]()
        try:
            while True:
                active |= {job.state.id: job for job in islice(unstarted, self._jobs_at_once - len(active))}
                if not active:
                    return
                for job in active.values():
                    if self._needs_restart(job):
                        self._restart(job)
                    self._start_tasks(job)
                    on_progress(view(job))
                if ended := [job for job in active.values() if job.state.finished]:
                    for job in filterfalse(self._needs_restart, ended):  # The cache can go between two yields.
                        self.storage.blobs.delete_under(scratch_prefix(job.state.id))
                        note_own_captions(job, self._settings)
                        yield active.pop(job.state.id)
                    self._evict(active.values())
                    continue
                for task_id, outcome in self.pool.finished():
                    if outcome and task_id.job_id in active:
                        self._finish(active[task_id.job_id], task_id, outcome)
        finally:
            self.pool.abandon_tasks()
            for job_id in active:
                self.storage.blobs.delete_under(scratch_prefix(job_id))

    def run_one(self, job: LocalJob, on_progress: Callable[[Job], object] = lambda _job: None) -> LocalJob:
        (ended,) = self.run([job], on_progress)
        if ended.state.error:
            raise ended.state.error.error()
        return ended

    def stream(self, job: LocalJob, path: str) -> Iterator[bytes]:
        with ResultFiles(self.storage, job.state.id).open(path) as file:
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")

    def discard(self, job: LocalJob) -> None:
        self.storage.blobs.delete_under(results_prefix(job.state.id))

    def features(self, job: LocalJob) -> Features:
        from keyclip.schemas.features import Features  # NumPy is slow to import.

        keys = ArtifactKeys(job.state.id, job.inputs, job.state.last_step, job.state.recipe)
        key = keys.key(STEPS_BY_NAME[FEATURES_STEP], "features", Part(video=0))
        with self.storage.open_artifact(key) as file:
            # The key has the embedder's content, so the stored name may be that of a copy elsewhere.
            return replace(Features.from_file(file), embedder=model_name("embedder", self._settings))

    def _source(self, video: Path, name: str, transcripts: Sequence[TranscriptPath]) -> Source:
        files = []
        for path, is_found in transcripts:
            digest = remembered_sha256(path, self._settings)
            files.append(
                TranscriptFile(name=display_name(path.name), fingerprint=digest, content=digest, is_found=is_found)
            )
        sha256, folder = remembered_sha256(video, self._settings), relative_folder(name)
        return Source(name=display_name(name), folder=folder, fingerprint=sha256, content=sha256, transcripts=files)

    def _music(self, path: Path) -> StoredFile:
        digest = remembered_sha256(checked_music(path), self._settings)
        return StoredFile(name=display_name(path.name), fingerprint=digest, content=digest)

    def _begin(self, job: LocalJob) -> None:
        """The cache folder may have been deleted since the last job."""
        self._scratch.claim()
        self.storage = LocalStorage.at(self._scratch.path, self._settings)
        for source, path in zip(job.inputs.files, job.paths, strict=True):
            self.storage.link_video(source, path)
        self._plan(job)

    def _needs_restart(self, job: LocalJob) -> bool:
        """It ended without some of its files: the cache folder was deleted, or another engine evicted them."""
        if not job.state.finished or job.restarts == _MOST_RESTARTS:
            return False
        is_artifact_gone = job.state.error is not None and job.state.error.code == "features_missing"
        return is_artifact_gone or not all(map(self.storage.is_linked, job.inputs.files))

    def _restart(self, job: LocalJob) -> None:
        self.pool.abandon_tasks(job.state.id)
        job.state = JobState(**job.state.model_dump(include={"id", "name", "last_step", "timings_s"}))
        job.summary, job.tasks, job.restarts = None, {}, job.restarts + 1
        self._begin(job)

    def _start_services(self, job: LocalJob) -> None:
        """Those that will surely have work, so that their models load while the first steps run."""
        if not job.state.finished and job.state.step.name != _MUSIC_STEP:
            is_new_video = job.state.step.name == _PROBE_STEP
            steps = steps_of(job.inputs.options, job.state.last_step)
            services = [step.service for step in steps if is_new_video or step.scope == "job"]
            has_picture = any(path.suffix.lower() not in SOUND_SUFFIXES | TRANSCRIPT_SUFFIXES for path in job.paths)
            self.pool.open(*(service for service in services if has_picture or service != "captioner"))

    def _plan(self, job: LocalJob) -> None:
        task_id = state_machine.planning_task(job.state)
        self._finish(job, task_id, plan_next_step(job.state, job.inputs, self.storage, self.recipe))

    def _finish(self, job: LocalJob, task_id: TaskId, outcome: Outcome) -> None:
        if not state_machine.finish(job.state, task_id, outcome, now()):
            return
        job.summary = outcome.summary or job.summary
        job.tasks.pop(task_id.number, None)
        self.recipe.update(outcome.other_recipe or {})
        if outcome.plan:
            job.tasks |= outcome.plan.numbered(task_id)
            for prefix in outcome.plan.spent_prefixes:
                self.storage.blobs.delete_under(prefix)
        if state_machine.needs_plan(job.state):
            was_at_music = job.state.step.name == _MUSIC_STEP
            self._plan(job)
            if was_at_music:
                self._start_services(job)

    def _start_tasks(self, job: LocalJob) -> None:
        """Start as many as there are idle processes for, one whose process died among them."""
        state = job.state
        state_machine.issue(state, self.pool.size)
        running = {process.task_id for process in self.pool.processes}
        for task_id in state_machine.open_tasks(state):
            self.pool.open(service := state_machine.step_of(state, task_id).service)
            if task_id not in running and self.pool.has_room(service):
                task = job.tasks[task_id.number]
                if state_machine.begin(state, task_id, task, now()):
                    self.pool.start(service, task_id, task)

    def _evict(self, active: Iterable[LocalJob]) -> None:
        """Not only at the end, as a run through an archive can take days."""
        if time.monotonic() - self._evicted_s >= _EVICT_EVERY_S:
            self.storage.cache.evict(
                in_use={source.artifacts_prefix for job in active for source in job.inputs.sources}
            )
            self._evicted_s = time.monotonic()


@contextmanager
def _blaming(video: int) -> Iterator[None]:
    try:
        yield
    except KeyclipError as error:
        raise KeyclipError(error.code, error.detail, video) from None


def _check_header(settings: Settings, video: Path, _version: str, *, allow_audio_only: bool) -> None:
    """Refuse what is plainly no video before any model is fetched for it."""
    from keyclip.media.demuxer import VideoFile  # A re-cut is spared this import.
    from keyclip.media.stream_choice import check_header

    with interrupts_deferred():
        check_header(VideoFile(lambda: open_pinned(video), settings), allow_audio_only=allow_audio_only)


@contextmanager
def local_engine(settings: Settings) -> Iterator[LocalEngine]:
    with ExitStack() as cleanup:
        cleanup.callback(ArtifactCache(settings).evict)
        scratch = cleanup.enter_context(closing(ScratchFolder(settings)))
        yield LocalEngine(settings, scratch, cleanup.enter_context(closing(ProcessPool(settings, scratch.path))))
