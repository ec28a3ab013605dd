"""CSV files that a spreadsheet opens as they are meant, with users' text as text."""

import csv
import io
import re
from collections.abc import Iterable

from keyclip.text_cleaning import printable


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel takes it for another encoding.


def original_text(cell: str) -> str:
    """Of a cell that `csv_bytes` wrote."""
    return re.sub(r"(^|;)'(?= *[=+@-])", r"\1", cell)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. Some also split a row at semicolons."""
    return re.sub(r"(^|;)(?= *[=+@-])", r"\1'", printable(cell))
