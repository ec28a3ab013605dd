"""`summarize --json`: each summary is a line on stdout, and everything else is a line of JSON on stderr."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from keyclip.errors import KeyclipError, file_error, missing_extra
from keyclip.schemas.job import Job, Progress
from keyclip.schemas.summary import SUMMARY_FILE, Summary
from keyclip.text_cleaning import printable
from keyclip_cli.batch.reporter import Reporter

_STDERR = 2
# A program that outlives the command could hold the pipe open for ever.
_LAST_LINES_WAIT_S = 2


class JsonReporter:
    def __init__(self, events: TextIO) -> None:
        self._events, self._lock = events, threading.Lock()
        self._reported: dict[str, Progress] = {}

    def uploading(self, video: Path | None) -> None:
        self.emit("progress", video=_name(video), **Progress(stage="upload", fraction=0).model_dump())

    def progress(self, job: Job, video: Path | None) -> None:
        if self._reported.pop(job.id, None) != job.progress:
            self.emit("progress", video=_name(video), **job.progress.model_dump())
        if not job.finished:
            self._reported[job.id] = job.progress

    def result(self, summary: Summary, folder: Path, video: Path | None) -> None:
        for warning in summary.warnings:
            self.warning(warning, video)
        self._print_summary(folder, video, done_before=False)

    def done_before(self, folder: Path, video: Path | None) -> None:
        self._print_summary(folder, video, done_before=True)

    def note(self, text: str) -> None:
        self.emit("note", detail=printable(text))

    def warning(self, text: str, video: Path | None) -> None:
        self.emit("warning", video=_name(video), detail=printable(text))

    def error(self, error: Exception, video: Path | None = None) -> None:
        known = _as_keyclip_error(error)
        self.emit("error", video=_name(video), code=known.code, detail=printable(known.detail))

    def emit(self, event: str, **fields: object) -> None:
        with self._lock:
            print(json.dumps({"event": event, **fields}), file=self._events, flush=True)

    def _print_summary(self, folder: Path, video: Path | None, *, done_before: bool) -> None:
        print(json.dumps(json.loads((folder / SUMMARY_FILE).read_bytes())), flush=True)
        self.emit("result", video=_name(video), folder=printable(str(folder)), done_before=done_before)


@contextmanager
def json_reporter() -> Iterator[Reporter]:
    """What libraries and worker processes write to stderr meanwhile, such as a download's progress, is wrapped too."""
    with os.fdopen(os.dup(_STDERR), "w") as events:
        reporter, (reading, writing) = JsonReporter(events), os.pipe()
        relay = threading.Thread(target=_relay, args=(reading, reporter), daemon=True)
        relay.start()
        os.dup2(writing, _STDERR)
        os.close(writing)
        try:
            yield reporter
        finally:
            sys.stderr.flush()
            os.dup2(events.fileno(), _STDERR)
            relay.join(_LAST_LINES_WAIT_S)


def _name(video: Path | None) -> str | None:
    return printable(str(video)) if video else None


def _relay(descriptor: int, reporter: JsonReporter) -> None:
    with os.fdopen(descriptor, errors="replace") as lines:
        for line in filter(None, map(str.strip, lines)):
            reporter.emit("log", detail=line)


def _as_keyclip_error(error: Exception) -> KeyclipError:
    match error:
        case KeyclipError():
            return error
        case OSError():
            return file_error(error)
        case ModuleNotFoundError():
            return missing_extra(error)
    raise error
