"""`search` and `index` with `--server`. A video is indexed there by a job, and is uploaded only once."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from keyclip.client import Client
from keyclip.errors import KeyclipError, file_error, given
from keyclip.local_video_paths import LocalVideo, check_is_file
from keyclip.options import MOST_VIDEOS, Options
from keyclip.pipeline.recipe import digest
from keyclip.retrieval.indexed_files import NO_VIDEO_AFTER_ALL, checksums, files_at
from keyclip.retrieval.reel import ReelFolder
from keyclip.schemas.search import Hit, IndexReport, JobHit, Search
from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore
from keyclip.storage.output_folder import OutputFolder
from keyclip_cli.batch.backends import Result, remote_backend
from keyclip_cli.batch.reporter import Reporter
from keyclip_cli.batch.worklist import WorkItem

_LEAST_WORK = Options(captions=False, reel=False)


class ServerLibrary:
    def __init__(self, client: Client, url: str, settings: Settings, reporter: Reporter) -> None:
        self._client, self._url, self._settings, self._reporter = client, url, settings, reporter
        self._job_ids: dict[Path, str] = {}
        """Of the files under the paths."""

    def index(self, paths: Sequence[Path], *, prune: bool) -> IndexReport:
        return self.update(paths)

    def update(self, paths: Sequence[Path]) -> IndexReport:
        report, new = IndexReport(), dict[Path, str]()
        if not paths:
            return report
        # Which job each uploaded file has, by its content.
        notes = FolderStore(self._settings.data_dir / "search" / "uploads")
        jobs = {job.id for job in self._client.jobs() if job.status == "succeeded"}

        def fail(path: Path, error: KeyclipError | OSError) -> None:
            failure = (file_error(error) if isinstance(error, OSError) else error).failure
            if path in paths or failure.code != NO_VIDEO_AFTER_ALL:
                report.failures[path] = failure

        for path in files_at(paths):
            try:
                check_is_file(path)
                new[path] = digest(self._url, self._settings.client_key, checksums(path, self._settings))
            except (KeyclipError, OSError) as error:
                fail(path, error)
                continue
            with suppress(FileNotFoundError):
                if (job_id := notes.read(new[path]).decode()) in jobs:
                    self._job_ids[path] = job_id
                    report.known += 1
                    del new[path]
        items = [WorkItem([LocalVideo(path, path.parent)], _LEAST_WORK, OutputFolder(Path())) for path in new]
        with remote_backend(self._url, self._settings) as backend:
            for item, result in backend.run(items, self._reporter):
                if isinstance(result, Result):
                    notes.write(new[item.paths[0]], result.job_id.encode())
                    self._job_ids[item.paths[0]] = result.job_id
                    report.indexed += 1
                else:
                    fail(item.paths[0], result)
        return report

    def search(self, search: Search, paths: Sequence[Path]) -> Sequence[Hit]:
        if len(job_ids := sorted(set(self._job_ids.values()))) > MOST_VIDEOS:
            detail = f"A server searches up to {MOST_VIDEOS} named videos. Leave out the paths to search all of yours."
            raise KeyclipError("too_many_files", detail)
        if paths and not job_ids:
            return []
        return self._client.search(
            search.text, like=search.picture, limit=search.limit, all=search.all, job_ids=job_ids
        )

    def is_empty(self, paths: Sequence[Path]) -> bool:
        return not self._job_ids if paths else next(self._client.jobs(), None) is None

    def cut_reel(self, hits: Sequence[Hit], folder: ReelFolder) -> list[str]:
        started = self._client.reel([hit for hit in hits if isinstance(hit, JobHit)])
        job = self._client.wait(started.id, lambda job: self._reporter.progress(job, None))
        return folder.store(given(job.result), partial(self._client.stream, job.id))
