"""What a run of `summarize` tells its user, and the form of that for people."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from keyclip.schemas.job import Job
from keyclip.schemas.summary import Summary
from keyclip_cli import terminal


class Reporter(Protocol):
    def uploading(self, video: Path | None) -> None: ...
    def progress(self, job: Job, video: Path | None) -> None: ...
    def result(self, summary: Summary, folder: Path, video: Path | None) -> None: ...
    def done_before(self, folder: Path, video: Path | None) -> None: ...
    def note(self, text: str) -> None: ...
    def warning(self, text: str, video: Path | None) -> None: ...
    def error(self, error: Exception, video: Path | None = None) -> None: ...


class TextReporter:
    """Tables and sentences. The progress bar makes way for each."""

    def __init__(self, show: terminal.ShowProgress) -> None:
        self._show = show

    def uploading(self, video: Path | None) -> None:
        self._show("Uploading", 0)

    def progress(self, job: Job, video: Path | None) -> None:
        terminal.show_job(self._show, job)

    def result(self, summary: Summary, folder: Path, video: Path | None) -> None:
        self._hide_bar()
        terminal.show_summary(summary, folder)

    def done_before(self, folder: Path, video: Path | None) -> None:
        """These are only counted, at the end."""

    def note(self, text: str) -> None:
        self._hide_bar()
        terminal.say(text)

    def warning(self, text: str, video: Path | None) -> None:
        self._hide_bar()
        terminal.warn(text)

    def error(self, error: Exception, video: Path | None = None) -> None:
        self._hide_bar()
        terminal.report(error, video)

    def _hide_bar(self) -> None:
        self._show("", 0)


@contextmanager
def text_reporter() -> Iterator[Reporter]:
    with terminal.progress_bar() as show:
        yield TextReporter(show)
