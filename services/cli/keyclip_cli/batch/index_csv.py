"""index.csv: a row for each video of a folder."""

import csv
import glob
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from keyclip.schemas.summary import SUMMARY_FILE, Summary
from keyclip.spreadsheets import csv_bytes, original_text
from keyclip.storage.output_folder import OutputFolder
from keyclip.text_cleaning import printable

INDEX_FILE = "index.csv"


class Row(NamedTuple):
    video: str
    status: Literal["succeeded", "failed"]
    error: str = ""
    result: str = ""
    clips: int | None = None
    captions: str = ""
    title: str = ""
    description: str = ""
    keywords: str = ""


def summary_row(video_name: str, result: str, summary: Summary) -> Row:
    video = summary.videos[0]
    about = video.title, video.description, ", ".join(video.keywords)
    return Row(video_name, "succeeded", "", result, len(summary.clips), summary.text, *about)


def update_index(folder: OutputFolder, rows: Sequence[Row]) -> None:
    """Rows of other videos stay for as long as their results do."""
    videos, results = {printable(row.video) for row in rows}, {printable(row.result) for row in rows}
    with folder.locked(create=True):
        folder.check([INDEX_FILE])
        others = [
            row
            for row in _read_index(folder.path)
            if row.video not in videos and row.result not in results and _is_stored(folder.path, row.result)
        ]
        folder.write([INDEX_FILE], lambda _name: [index_csv([*others, *rows])])


def indexed_results(folder: Path) -> list[OutputFolder]:
    """The folders that index.csv lists. One that Keyclip did not write is refused."""
    index = OutputFolder(folder, "index")
    with index.locked():
        index.check([INDEX_FILE])
        return [OutputFolder(folder / row.result) for row in _read_index(folder) if row.result]


def _is_stored(folder: Path, result: str) -> bool:
    # A row cannot spell a name that is not text.
    return bool(result) and any(folder.glob(glob.escape(f"{result}/{SUMMARY_FILE}").replace("\ufffd", "?")))


def _read_index(folder: Path) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)  # A long talk's words fill one cell.
    with suppress(FileNotFoundError), (folder / INDEX_FILE).open(encoding="utf-8-sig", newline="") as file:
        for cells in list(csv.reader(file))[1:]:
            # Columns are only ever added at the end, so an earlier release's rows are merely shorter.
            video, status, error, result, clips, *texts = map(original_text, cells)
            count = int(clips) if clips else None
            yield Row(video, "failed" if status == "failed" else "succeeded", error, result, count, *texts)


def index_csv(rows: Iterable[Row]) -> bytes:
    return csv_bytes([Row._fields, *rows])
