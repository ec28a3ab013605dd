"""What the command shows: progress, tables, warnings and errors. Users' text is never read as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from keyclip.errors import KeyclipError
from keyclip.summary import Summary, clock

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

ShowProgress = Callable[[str, float], None]


@contextmanager
def progress_bar() -> Iterator[ShowProgress]:
    """Call the result with what is being done, and the fraction done. Only a terminal gets the bar."""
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
            bar.start()  # Not before, so that a model download has the terminal to itself.
            bar.update(task, description=description, completed=fraction)

    try:
        yield show
    finally:
        if err.is_terminal:
            bar.stop()


def show_summary(summary: Summary, folder: Path) -> None:
    if summary.clips:
        table = Table("Clip", "Start", "End", "Score", "Caption", "Why", box=None, header_style="bold")
        for number, clip in enumerate(summary.clips, 1):
            cells = clock(clip.start_s), clock(clip.end_s), f"{clip.score:.2f}", clip.caption, clip.reason
            table.add_row(str(number), *cells)
        out.print(table)
    for warning in summary.warnings:
        warn(warning)
    say(f"Wrote {folder}")


def say(text: str) -> None:
    out.print(_printable(text), soft_wrap=True)


def warn(text: str) -> None:
    err.print(_printable(f"Warning: {text}"), style="yellow", soft_wrap=True)


def report(error: Exception, subject: Path | None = None) -> None:
    """One line for an error that the user can act on. Any other is a bug, and keeps its traceback."""
    match error:
        case KeyclipError():
            message = f"{subject}: {error.detail}" if subject else error.detail
        case OSError(strerror=str(cause)):
            name = error.filename or subject
            message = f"{name}: {cause}." if name else f"{cause}."
        case ModuleNotFoundError():
            message = f"This command needs `{error.name}`. Install Keyclip with its extras, as keyclip[all]."
        case _:
            raise error
    err.print(_printable(f"Error: {message}"), style="red", soft_wrap=True)


def _printable(text: str) -> str:
    """A file's name can hold line breaks, terminal escapes, or bytes that are no text."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)
