"""A study's folder: its plan, and a CSV row for each request that has ended."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from keyclip.errors import KeyclipError, describe_invalid
from keyclip.storage.blobs import whole_file
from loadtest.request_plan import Draw, RequestPlan

PLAN_FILE, ROWS_FILE, LOCK_FILE = "study.json", "requests.csv", ".lock"
STAGES = ("save", "extract_features", "classify", "cluster", "drop", "caption", "render")
SUCCEEDED = "succeeded"
# A level of users must beat the throughput of fewer users by this much to count as a gain.
_GAIN = 1.1
_LEVELS_WITHOUT_GAIN = 2


class RequestRow(BaseModel):
    """None is written as an empty cell: what a failed request did not reach, or a machine cannot measure."""

    number: int
    users: int
    started_at: datetime
    outcome: str
    """`succeeded`, or an error's code."""
    video_s: float
    video_mb: float
    total_s: float
    rps: float | None = None
    refusals: int = 0
    queued_s: float | None = None
    save_s: float | None = None
    extract_features_s: float | None = None
    classify_s: float | None = None
    cluster_s: float | None = None
    drop_s: float | None = None
    caption_s: float | None = None
    render_s: float | None = None
    cpu_percent: float | None = None
    gpu_percent: float | None = None
    memory_percent: float | None = None
    gpu_memory_mb: float | None = None
    server_mb: float | None = None
    """The memory of the study's own server, once the request has ended."""
    beam_width: int
    captions: int | None = None
    caption_words: float | None = None
    """The mean of its captions."""

    @property
    def one_caption_s(self) -> float | None:
        return self.caption_s / self.captions if self.caption_s and self.captions else None

    @property
    def without_render_s(self) -> float:
        return self.total_s - (self.render_s or 0)


def column(rows: Iterable[RequestRow], name: str) -> list[float]:
    return [value for row in rows if (value := getattr(row, name)) is not None]


def succeeded(rows: Iterable[RequestRow]) -> list[RequestRow]:
    return [row for row in rows if row.outcome == SUCCEEDED]


class Level(NamedTuple):
    users: int
    rows: list[RequestRow]

    @property
    def jobs_per_s(self) -> float:
        """Over the time in which a request was open, so pauses to make videos, and stops, do not count."""
        open_s = until_s = 0.0
        for start_s, total_s in sorted((row.started_at.timestamp(), row.total_s) for row in self.rows):
            open_s += max(start_s + total_s - max(start_s, until_s), 0)
            until_s = max(until_s, start_s + total_s)
        return len(succeeded(self.rows)) / open_s


def levels_of(rows: Sequence[RequestRow]) -> list[Level]:
    return [Level(users, [row for row in rows if row.users == users]) for users in sorted({row.users for row in rows})]


def levels_with_gain(levels: Sequence[Level]) -> Sequence[Level]:
    """Up to the one after which more users add little."""
    best = max(level.jobs_per_s for level in levels)
    return next(levels[:end] for end, level in enumerate(levels, 1) if level.jobs_per_s * _GAIN >= best)


def unfinished(plan: RequestPlan, rows: Sequence[RequestRow]) -> list[Draw]:
    """The first level's requests that have no row. None once two doublings of the users have gained nothing."""
    done = {row.number for row in rows}
    for draws in plan.levels():
        earlier = levels_of([row for row in rows if row.users < draws[0].users])
        if earlier and len(earlier) - len(levels_with_gain(earlier)) >= _LEVELS_WITHOUT_GAIN:
            break
        if left := [draw for draw in draws if draw.number not in done]:
            return left
    return []


def open_plan(folder: Path, wanted: RequestPlan) -> RequestPlan:
    """The folder's own plan, if it asks for the same. A folder that holds anything else is left alone."""
    if (path := folder / PLAN_FILE).exists():
        try:
            stored = RequestPlan.model_validate_json(path.read_text("utf-8-sig"))
        except ValidationError as error:
            raise KeyclipError("bad_study", f"{path} is no plan of this version. {describe_invalid(error)}") from None
        if names := stored.differences(wanted):
            settings = ", ".join(f"{name} {getattr(stored, name)}" for name in names)
            raise KeyclipError("bad_study", f"{folder} holds a study with {settings}. Give the same, or another -o.")
        return wanted.model_copy(update={"id": stored.id, "machines": stored.machines})
    if any(entry.name != LOCK_FILE for entry in folder.iterdir()):
        raise KeyclipError("bad_study", f"{folder} holds other files, and no study. Give another folder with -o.")
    return wanted


def save_plan(folder: Path, plan: RequestPlan) -> None:
    with whole_file(folder / PLAN_FILE) as file:
        file.write(plan.model_dump_json(indent=1).encode())


def read_rows(folder: Path) -> list[RequestRow]:
    if not (path := folder / ROWS_FILE).exists():
        return []
    reader = csv.DictReader(path.read_text("utf-8-sig", "replace").splitlines())
    try:
        if reader.fieldnames != list(RequestRow.model_fields):
            raise KeyclipError("bad_study", f"{path} has other columns than the study wrote. Undo the change.")
        return [RequestRow.model_validate({name: cell for name, cell in cells.items() if cell}) for cells in reader]
    except ValidationError as error:
        raise KeyclipError("bad_study", f"{path}, line {reader.line_num}: {describe_invalid(error)}") from None


def save_rows(folder: Path, rows: Iterable[RequestRow]) -> None:
    """Whole or not at all, so that no stop can tear a row."""
    writer = csv.DictWriter(text := io.StringIO(), list(RequestRow.model_fields))
    writer.writeheader()
    for row in sorted(rows, key=lambda row: row.number):
        cells = row.model_dump(mode="json").items()
        writer.writerow({name: round(cell, 5) if isinstance(cell, float) else cell for name, cell in cells})
    with whole_file(folder / ROWS_FILE) as file:
        file.write(text.getvalue().encode())
