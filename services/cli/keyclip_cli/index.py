"""index.csv: a row for each video of a folder."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from keyclip.text import printable

INDEX_FILE = "index.csv"


class Row(NamedTuple):
    video: str
    status: Literal["succeeded", "failed"]
    error: str = ""
    result: str = ""
    clips: int | None = None
    captions: str = ""


def index_csv(rows: Iterable[Row]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(Row._fields)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel takes it for another encoding.


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. Some also split a row at semicolons."""
    return re.sub(r"(^|;)(?= *[=+@-])", r"\1'", printable(cell))
