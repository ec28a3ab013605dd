"""What a run of `summarize` tells its user, and the form of that for people."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from keyclip.schemas.job import Job
from keyclip.schemas.summary import Summary
from keyclip_cli import terminal


class Reporter(Protocol):
    def uploading(self, name: str) -> None: ...
    def progress(self, job: Job) -> None: ...
    def result(self, summary: Summary, folder: Path) -> None: ...
    def done_before(self, folder: Path) -> None: ...
    def note(self, text: str) -> None: ...
    def warning(self, text: str) -> None: ...
    def error(self, error: Exception, video: Path | None = None) -> None: ...


class TextReporter:
    """Tables and sentences. The progress bar makes way for each."""

    def __init__(self, show: terminal.ShowProgress) -> None:
        self._show = show

    def uploading(self, name: str) -> None:
        self._show("Uploading", 0)

    def progress(self, job: Job) -> None:
        terminal.show_job(self._show, job)

    def result(self, summary: Summary, folder: Path) -> None:
        self._hide_bar()
        terminal.show_summary(summary, folder)

    def done_before(self, folder: Path) -> None:
        """These are only counted, at the end."""

    def note(self, text: str) -> None:
        self._hide_bar()
        terminal.say(text)

    def warning(self, text: str) -> None:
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
