"""One run through some files, which indexes those that are new or have changed. A bad file does not stop it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

from keyclip.engines.local.library_catalog import LibraryCatalog, LibraryFile
from keyclip.engines.local.library_index import LibraryIndex
from keyclip.errors import Failure, KeyclipError, file_error
from keyclip.local_video_paths import check_is_file
from keyclip.models.registry import model_version
from keyclip.options import Options
from keyclip.pipeline.recipe import digest
from keyclip.retrieval.documents import INDEXING_STEPS, JobArtifacts, artifact_entries, document_id
from keyclip.retrieval.indexed_files import NO_VIDEO_AFTER_ALL, Signatures, checksums, files_at
from keyclip.retrieval.search_models import SearchModels
from keyclip.schemas.job import Job, Progress
from keyclip.schemas.search import IndexReport
from keyclip.settings import Settings
from keyclip.storage.file_change_guard import FILE_CHANGED
from keyclip.storage.search_index import IndexFaultError

if TYPE_CHECKING:
    from keyclip.engines.local.engine import LocalEngine, LocalJob

OpenEngine = Callable[[], AbstractContextManager["LocalEngine"]]
OnProgress = Callable[[Progress, Path | None], object]
"""Its fraction is of all the files, and the path is of the one at hand."""

# These say nothing of a file, and would fail every other too.
_ENDS_THE_RUN = ("disk_full", "model_unavailable", "missing_extra", "engine_closed")
# After any other failure, a search does not try an unchanged file again.
_MAY_PASS = ("source_changed", "file_error", "features_missing", "crashed")
_TIDY_EVERY_FILES = 50


class Indexing:
    def __init__(
        self, settings: Settings, index: LibraryIndex, open_engine: OpenEngine, on_progress: OnProgress
    ) -> None:
        self._settings, self._index, self._catalog = settings, index, LibraryCatalog(index.folder)
        self._open_engine, self._on_progress = open_engine, on_progress
        # With others, a file that can be read is indexed again. One that cannot stays as it is.
        steps = [(step.name, step.version) for step in INDEXING_STEPS]
        self._made_with = digest(steps, model_version("transcriber", settings))
        self._signatures = Signatures(self._made_with)
        self._indexed = index.documents()
        self._named: set[Path] = set()
        self._running: dict[str, LibraryFile] = {}
        self._fractions: dict[Path, float] = {}
        """Of each file that is to be indexed."""
        self.report = IndexReport()

    def run(self, paths: Sequence[Path], *, retry: bool) -> None:
        """With no paths, the known files that the index has lost are indexed again, where they can be read."""
        known = {file.path: file for file in self._catalog.files()}
        self._named = set(paths)
        lost = (file.path for file in known.values() if file.document not in self._indexed and not file.failure)
        # A path that is gone, but had files, is on a disk that is away.
        here = [path for path in paths if not is_gone(path) or not any(file.is_relative_to(path) for file in known)]
        for path in files_at(here) if paths else filterfalse(is_gone, lost):
            try:
                self._look_at(path, known.get(path), retry=retry)
            except (KeyclipError, OSError) as error:
                self._fail(path, error)
        if self._fractions:
            self._index_files()

    def _look_at(self, path: Path, known: LibraryFile | None, *, retry: bool) -> None:
        check_is_file(path)
        is_unchanged = known is not None and known.signature and known.signature == self._signatures.of(path)
        if known and is_unchanged and known.document in self._indexed:
            self.report.known += 1
        elif known and is_unchanged and known.failure and not retry:
            raise known.failure.error()
        else:
            self._fractions[path] = 0

    def _index_files(self) -> None:
        def show(job: Job) -> None:
            if not job.finished:
                self._show(self._running[job.id].path, job.progress)

        with self._open_engine() as engine:
            for job in engine.run(self._jobs(engine), show):
                file = self._running.pop(job.state.id)
                try:
                    self._add(file, job, engine)
                except IndexFaultError:
                    raise
                except (KeyclipError, OSError) as error:
                    self._fail(file.path, error, file)
                self._show(file.path, Progress(stage="index", fraction=1))

    def _jobs(self, engine: LocalEngine) -> Iterator[LocalJob]:
        for path in list(self._fractions):
            self._show(path, Progress(stage="checksum", fraction=0))
            file = None
            try:
                file = self._list_in_catalog(path)
                if file.document in self._indexed or any(file.document == at.document for at in self._running.values()):
                    self.report.known += 1
                    self._fractions[path] = 1
                    continue
                job = engine.job(path, Options(), INDEXING_STEPS[-1].name)
            except (KeyclipError, OSError) as error:
                self._fail(path, error, file)
            else:
                self._running[job.state.id] = file
                yield job

    def _list_in_catalog(self, path: Path) -> LibraryFile:
        """Before it is in the index, or another command could take its entries for left over."""
        signature, (content, *sidecars) = self._signatures.of(path), checksums(path, self._settings)
        self._catalog.put(
            file := LibraryFile(path, signature, content, document_id(content, sidecars, self._made_with))
        )
        # It has been moved from these. Where the folder is away too, this may be a copy from an unplugged disk.
        moved_from = [old for old in self._catalog.paths_of(content) if is_gone(old) and not is_gone(old.parent)]
        self._catalog.forget(moved_from)
        return file

    def _add(self, file: LibraryFile, job: LocalJob, engine: LocalEngine) -> None:
        if job.state.error:
            raise job.state.error.error()
        if job.inputs.sources[0].content != file.content:
            raise FILE_CHANGED.error()
        artifacts = JobArtifacts(job, engine.storage).of(0)
        entries = artifact_entries(artifacts, engine.storage, SearchModels(self._settings).embed)
        with self._index.writing() as writer:
            writer.add({file.document: entries})
            if self.report.indexed % _TIDY_EVERY_FILES == _TIDY_EVERY_FILES - 1:
                writer.tidy()
        self._indexed.add(file.document)
        self.report.indexed += 1

    def _fail(self, path: Path, error: KeyclipError | OSError, file: LibraryFile | None = None) -> None:
        failure = (file_error(error) if isinstance(error, OSError) else error).failure
        if failure.code in _ENDS_THE_RUN:
            raise failure.error() from None
        failure = Failure(code=failure.code, detail=failure.detail.removeprefix(f"{path}: "))
        if file and failure.code not in _MAY_PASS:
            self._catalog.put(file._replace(failure=failure))
        if path in self._named or failure.code != NO_VIDEO_AFTER_ALL:
            self.report.failures[path] = failure
        if path in self._fractions:
            self._fractions[path] = 1

    def _show(self, path: Path, progress: Progress) -> None:
        self._fractions[path] = progress.fraction
        fraction = round(sum(self._fractions.values()) / len(self._fractions), 4)
        self._on_progress(progress.model_copy(update={"fraction": fraction}), path)


def is_gone(path: Path) -> bool:
    """Not one that merely cannot be read just now."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
