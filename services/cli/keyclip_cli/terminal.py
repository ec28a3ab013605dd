"""What the command shows: progress, tables, warnings and errors. Users' text is never read as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from keyclip.cameras.object_names import objects_phrase
from keyclip.diagnosis.findings import Diagnosis
from keyclip.errors import KeyclipError, missing_extra
from keyclip.schemas.job import Job
from keyclip.schemas.summary import Summary, clock

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_STATUS_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}

ShowProgress = Callable[[str, float], None]


@contextmanager
def progress_bar() -> Iterator[ShowProgress]:
    """Call the result with what is being done and the fraction done, or no words to hide it. For terminals only."""
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=err,
        transient=True,
        refresh_per_second=4,
    )
    task = bar.add_task("", total=1)

    def show(description: str, fraction: float) -> None:
        if err.is_terminal:
            bar.update(task, description=description, completed=fraction)
            # Not started before, so that a model download has the terminal to itself.
            (bar.start if description else bar.stop)()

    try:
        yield show
    finally:
        if err.is_terminal:
            bar.stop()


def show_job(show: ShowProgress, job: Job) -> None:
    show(f"{job.name[:40]}: {job.progress.waiting or job.progress.stage.replace('_', ' ')}", job.progress.fraction)


def show_summary(summary: Summary, folder: Path) -> None:
    if summary.clips:
        several = len(summary.videos) > 1
        has_clock = any(clip.clock for clip in summary.clips)
        headings = "Clip", *["Video"] * several, *["Clock"] * has_clock, "Start", "End", "Score", "Caption", "Why"
        table = Table(*headings, box=None, header_style="bold")
        for number, clip in enumerate(summary.clips, 1):
            text = clip.text or objects_phrase(clip.objects or {}).capitalize()
            cells = clock(clip.start_s), clock(clip.end_s), f"{clip.score:.2f}", text, clip.reason
            table.add_row(
                str(number), *[summary.videos[clip.video].name] * several, *[clip.shown_clock] * has_clock, *cells
            )
        out.print(table)
        if sources := dict.fromkeys(video.clock_source for video in summary.videos if video.recorded_at):
            say(f"Clock times are from {' and '.join(sources)}.")
    for warning in summary.warnings:
        warn(warning)
    say(f"Wrote {folder}")


def show_diagnosis(diagnosis: Diagnosis) -> None:
    """Lines are left unbroken, so that paths and commands can be copied."""
    for finding in diagnosis.findings:
        status = Text(f"{finding.status:8}", _STATUS_STYLES[finding.status])
        out.print(Text.assemble(status, f"{finding.topic:10}", _printable(finding.detail)), soft_wrap=True)
        if finding.advice:
            say(f"{'':18}{finding.advice}")
    count = len(diagnosis.problems)
    say(f"Problems that would stop a job: {count}." if count else "Nothing here would stop a job.")


def say(text: str) -> None:
    out.print(_printable(text), soft_wrap=True)


def warn(text: str) -> None:
    err.print(_printable(f"Warning: {text}"), style="yellow", soft_wrap=True)


def report(error: Exception, subject: Path | None = None) -> None:
    name = error.filename or subject if isinstance(error, OSError) else subject
    err.print(_printable(f"Error: {f'{name}: ' if name else ''}{explain(error)}"), style="red", soft_wrap=True)


def explain(error: Exception) -> str:
    """One line for an error that the user can act on. Any other is a bug, and keeps its traceback."""
    match error:
        case KeyclipError():
            return error.detail
        case OSError(strerror=str(cause)):
            return f"{cause}."
        case ModuleNotFoundError():
            return missing_extra(error).detail
    raise error


def _printable(text: str) -> str:
    """A file's name can hold line breaks, terminal escapes, or bytes that are no text."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)
