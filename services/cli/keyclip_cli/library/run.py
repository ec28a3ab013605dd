"""Runs `search` and `index`, and shows what came of them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from rich.table import Table

from keyclip.errors import KeyclipError
from keyclip.local_video_paths import absolute
from keyclip.options import Options
from keyclip.retrieval.reel import ReelFolder
from keyclip.schemas.job import Job, Progress
from keyclip.schemas.search import Hit, IndexReport, Search, read_search
from keyclip.schemas.summary import clock
from keyclip.settings import Settings, load_settings
from keyclip.text_cleaning import excerpt, one_line, printable
from keyclip_cli import terminal
from keyclip_cli.batch.json_reporter import json_reporter
from keyclip_cli.batch.reporter import Reporter, text_reporter

if TYPE_CHECKING:
    from keyclip.engines.local.engine import LocalEngine

_SHOWN_TEXT_LETTERS = 240


class AnyLibrary(Protocol):
    def index(self, paths: Sequence[Path], *, prune: bool) -> IndexReport: ...
    def update(self, paths: Sequence[Path]) -> IndexReport: ...
    def search(self, search: Search, paths: Sequence[Path]) -> Sequence[Hit]: ...
    def is_empty(self, paths: Sequence[Path]) -> bool: ...
    def cut_reel(self, hits: Sequence[Hit], folder: ReelFolder) -> list[str]: ...


def index_and_show(paths: Sequence[Path], server: str | None, *, prune: bool, as_json: bool) -> bool:
    """False if any file failed."""
    with _reporting(as_json=as_json) as reporter, _library(server, reporter) as library:
        report = library.index(list(map(absolute, paths)), prune=prune)
        for path, failure in report.failures.items():
            reporter.error(failure.error(), path)
        counts = {"indexed": report.indexed, "known": report.known, "failed": len(report.failures)}
        counts |= {"forgotten": report.forgotten} if prune else {}
        if as_json:
            print(json.dumps(counts))
        else:
            reporter.note(", ".join(f"{count} {name}" for name, count in counts.items()) + ".")
        return not report.failures
    return False


def search_and_show(
    text: str | None,
    paths: Sequence[Path],
    like: Path | None,
    limit: int | None,
    output: Path | None,
    server: str | None,
    *,
    is_all: bool,
    as_json: bool,
) -> bool:
    """False if the search failed, or a path that was named cannot be used. A bad file in a folder is a warning."""
    with _reporting(as_json=as_json) as reporter, _library(server, reporter) as library:
        if like and text:
            if not Path(text).exists() and library.is_empty([absolute(Path(text))]):
                detail = f"`{excerpt(text)}` is no file or folder. With --like, give paths only, and no words."
                raise KeyclipError("invalid_option", detail)
            paths, text = [Path(text), *paths], None
        search, named = read_search(text, like, limit, is_all), list(map(absolute, paths))
        reel = ReelFolder(output) if output else None
        failures = library.update(named).failures
        for path, failure in failures.items():
            if path in named:
                reporter.error(failure.error(), path)
            else:
                reporter.warning(f"{path} is left out. {failure.detail}", path)
        if named and failures.keys() >= set(named):
            return False
        hits = library.search(search, named)
        if as_json:
            print(json.dumps({"hits": [hit.model_dump() for hit in hits]}), flush=True)
        if hits:
            reporter.note(f"{len(hits)} hit{'s' * (len(hits) > 1)}, the best first.")
            if not as_json:
                _show_hits(hits)
        else:
            reporter.note(_why_no_hits(library, named, is_all=is_all))
        if reel and hits:
            for note in library.cut_reel(hits, reel):
                reporter.warning(note, None)
            reporter.note(f"Wrote {reel.path}")
        return failures.keys().isdisjoint(named)
    return False


def _why_no_hits(library: AnyLibrary, paths: Sequence[Path], *, is_all: bool) -> str:
    if library.is_empty(paths):
        return "There is no video to search there." if paths else "Nothing is indexed yet. Give a file or folder too."
    return "Nothing matches." + " --all shows what comes nearest." * (not is_all)


def _show_hits(hits: Sequence[Hit]) -> None:
    table = Table("Video", "Start", "End", "Score", "Kind", "Text", box=None, header_style="bold")
    table.columns[0].overflow = "fold"  # A path that is cut short cannot be opened.
    for hit in hits:
        path = Path(hit.video)
        name = str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else hit.video
        text = hit.text if len(hit.text) <= _SHOWN_TEXT_LETTERS else f"{hit.text[:_SHOWN_TEXT_LETTERS]}…"
        cells = clock(hit.start_s), clock(hit.end_s), f"{hit.score:.2f}", hit.kind
        table.add_row(printable(name), *cells, one_line(text))
    terminal.out.print(table)


@contextmanager
def _reporting(*, as_json: bool) -> Iterator[Reporter]:
    """An error that the user can act on is reported, and ends the block."""
    with json_reporter() if as_json else text_reporter() as reporter:
        try:
            yield reporter
        except (KeyclipError, OSError, ModuleNotFoundError) as error:
            reporter.error(error)


@contextmanager
def _library(server: str | None, reporter: Reporter) -> Iterator[AnyLibrary]:
    settings = load_settings()

    def show(progress: Progress, path: Path | None) -> None:
        reporter.progress(
            Job(id=str(path), name=printable(path.name) if path else "reel", options=Options(), progress=progress), path
        )

    if server:
        from keyclip.client import Client
        from keyclip_cli.library.server_library import ServerLibrary

        with Client(server, settings.client_key) as client:
            yield ServerLibrary(client, server, settings, reporter)
    else:
        from keyclip.engines.local.library import Library

        yield Library(settings, partial(_local_engine, settings), show)


def _local_engine(settings: Settings) -> AbstractContextManager[LocalEngine]:
    from keyclip.engines.local.engine import local_engine  # A search with nothing new to index is spared this.

    return local_engine(settings)
