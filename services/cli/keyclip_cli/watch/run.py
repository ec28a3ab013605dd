"""Runs `watch`: waits until each file is whole, has it summarised once, and has its day updated."""

import fcntl
import shutil
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from keyclip.cameras.file_names import camera_name
from keyclip.errors import KeyclipError
from keyclip.local_video_paths import LocalVideo, absolute
from keyclip.schemas.summary import NOTHING_HAPPENS
from keyclip.settings import Settings
from keyclip.storage.output_folder import MANIFEST_PREFIX, OutputFolder
from keyclip.text_cleaning import printable
from keyclip_cli.batch.backends import Backend, Result
from keyclip_cli.batch.reporter import Reporter
from keyclip_cli.batch.worklist import WorkItem
from keyclip_cli.terminal import explain
from keyclip_cli.watch.camera_options import CameraOptions
from keyclip_cli.watch.day_updates import DayUpdates
from keyclip_cli.watch.event_webhooks import EventWebhooks
from keyclip_cli.watch.folder_scan import scan_folder, seen_file
from keyclip_cli.watch.ledger import LEDGER_FILE, Ledger, SeenFile
from keyclip_cli.watch.recordings import keep_recording
from keyclip_cli.watch.time_share import TimeShare

STATE_FOLDER = f"{MANIFEST_PREFIX}watch"
# These say nothing against the file, which is therefore tried again.
_PASSING_TROUBLES = frozenset(
    """canceled disk_full features_missing invalid_option invalid_setting missing_extra model_unavailable
    source_changed store_refused unauthorized unavailable unexpected_reply unreachable wrong_host""".split()  # noqa: SIM905
)
_MOST_ERRORS_REMEMBERED = 1000


@dataclass(frozen=True)
class WatchTuning:
    """When files are looked for and taken.

    Attributes:
        scan_every_s: The time between two listings of the folder.
        scan_time_share: Or longer, so that listing a huge folder takes no more of the time.
        settle_s: A file is whole once it has stayed the same this long.
        patience_s: One that cannot be read is bad only after this long, as a recorder may write in bursts.
        retry_s: After trouble that is not the file's fault.
        batch_files: Between two updates of the days.
    """

    scan_every_s: float = 2
    scan_time_share: float = 0.05
    settle_s: float = 5
    patience_s: float = 30
    retry_s: float = 60
    batch_files: int = 24


TUNING = WatchTuning()


@dataclass(frozen=True)
class Watch:
    folder: Path
    output: Path
    options: CameraOptions
    webhook_url: httpx.URL | None
    is_once: bool


def check_folders(watch: Watch) -> None:
    if not watch.folder.is_dir():
        raise KeyclipError("not_found", f"{watch.folder} is no folder. Give the one that the recorder writes to.")
    if watch.folder.resolve().is_relative_to(watch.output.resolve()):
        raise KeyclipError("bad_output", f"The output would mix with the recordings in {watch.folder}. Choose another.")
    OutputFolder(watch.output).check([])


def watch_folder(watch: Watch, backend: Backend, settings: Settings, reporter: Reporter) -> bool:
    """Returns only under `is_once`: false if anything failed."""
    state = watch.output / STATE_FOLDER
    with _alone_in(state), closing(Ledger(state / LEDGER_FILE)) as ledger:
        shutil.rmtree(staging := state / "partial", ignore_errors=True)
        staging.mkdir()
        return _Watcher(watch, backend, settings, reporter, ledger, staging).run()


@contextmanager
def _alone_in(state: Path) -> Iterator[None]:
    state.mkdir(parents=True, exist_ok=True)
    with (state / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise KeyclipError("bad_output", f"Another `keyclip watch` is writing to {state.parent}.") from None
        yield


class _Watcher:
    def __init__(
        self, watch: Watch, backend: Backend, settings: Settings, reporter: Reporter, ledger: Ledger, staging: Path
    ) -> None:
        self._watch, self._backend, self._reporter = watch, backend, reporter
        self._ledger, self._staging = ledger, staging
        self._webhooks = EventWebhooks(watch.webhook_url, ledger, settings, reporter) if watch.webhook_url else None
        self._days = DayUpdates(watch.output, staging, ledger, watch.options, settings, self._webhooks, self._report)
        self._scan_share = TimeShare(TUNING.scan_time_share, TUNING.scan_every_s)
        self._reported = deque[object](maxlen=_MOST_ERRORS_REMEMBERED)
        self._has_failed = False

    def run(self) -> bool:
        self._scan()
        self._reporter.note(f"Watching {self._watch.folder}, and writing to {self._watch.output}. {self._files_left()}")
        for camera in sorted(self._watch.options.named_cameras):
            if not (self._watch.folder / camera).is_dir():
                self._reporter.warning(f"A zone names the camera {camera}, which has no folder so far.", None)
        while True:
            if files := self._ledger.due_files(TUNING.batch_files):
                self._handle(files)
            elif self._watch.is_once and not self._ledger.waiting_count(time.time() + TUNING.patience_s):
                self._days.finish()
                return not self._has_failed
            else:
                time.sleep(TUNING.scan_every_s)
            if self._scan_share.has_time:
                self._scan()
            self._days.run(are_files_due=self._watch.is_once or bool(self._ledger.due_files(1)))
            if self._webhooks:
                self._webhooks.deliver_due()

    def _scan(self) -> None:
        with self._scan_share.spent():
            self._ledger.take_scan(scan_folder(self._watch.folder, self._watch.output), time.time(), TUNING.settle_s)

    def _handle(self, files: list[SeenFile]) -> None:
        by_path, job_ids = {self._watch.folder / file.path: file for file in files}, []
        items = (
            WorkItem(
                [LocalVideo(path, self._watch.folder)],
                self._watch.options.of(file, self._camera(file)),
                OutputFolder(self._watch.output),
            )
            for path, file in by_path.items()
        )
        for item, result in self._backend.run(items, self._reporter):
            file = by_path[path := item.paths[0]]
            try:
                if not isinstance(result, Result):
                    raise result
                job_ids.append(result.job_id)
                self._keep(file, path, result)
            except (KeyclipError, OSError) as error:
                self._fail(file, path, error)
        self._backend.forget(job_ids)

    def _camera(self, file: SeenFile) -> str:
        return printable(camera_name(file.path) or absolute(self._watch.folder).name or "camera")

    def _keep(self, file: SeenFile, path: Path, result: Result) -> None:
        recording = keep_recording(file, self._camera(file), result, self._watch.output, self._staging)
        self._ledger.settle(file, recording)
        for warning in result.summary.warnings:
            if not warning.startswith(NOTHING_HAPPENS):
                self._reporter.warning(f"{file.path}: {warning}", path)
        count = len(recording.clips)
        found = f"{count or 'no'} event{'s' * (count != 1)}"
        self._reporter.note(f"{file.path}: {found}. {self._files_left()}")

    def _files_left(self) -> str:
        return f"Files to do: {self._ledger.waiting_count()}."

    def _fail(self, file: SeenFile, path: Path, error: KeyclipError | OSError) -> None:
        patient_until_s = self._ledger.unchanged_since_s(file) + TUNING.patience_s
        if seen_file(self._watch.folder, path) != file:  # The next scan finds it changed or gone.
            self._ledger.put_off(file, time.time() + TUNING.settle_s)
        elif isinstance(error, OSError) or error.code in _PASSING_TROUBLES:
            self._ledger.put_off(file, time.time() + TUNING.retry_s)
            self._report(error)
        elif time.time() < patient_until_s:
            self._ledger.put_off(file, patient_until_s)
        else:
            self._ledger.settle(file, None)
            self._reporter.error(error, path)
            self._has_failed = True

    def _report(self, error: KeyclipError | OSError) -> None:
        """Once, however often it comes again."""
        self._has_failed = True
        message = explain(error), error.filename if isinstance(error, PermissionError) else None
        if message not in self._reported:
            self._reported.append(message)
            self._reporter.error(error)
