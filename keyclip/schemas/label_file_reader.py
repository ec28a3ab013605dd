"""Reads label files, as spreadsheets save them and as people type them."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.text_cleaning import excerpt

_REQUIRED = ("start", "end")
_KNOWN = (*_REQUIRED, "score", "rater", "caption", "video")
_DELIMITERS = ",;\t|"
_UNIT = re.compile(r"([\s_]*[(\[]?(s|sec|secs|seconds|time)[)\]]?){1,2}$")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_CLOCK = re.compile(r"(?:(\d{1,9}):(?=[0-5]?\d:))?(\d{1,9}):([0-5]\d(?:[.,]\d+)?)")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Thousands beyond doubt: grouped by spaces or apostrophes, or followed by the other mark.
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:([ '\u2019])\d{3}(?:[.,]\d+)?|(,)\d{3}\.\d+|(\.)\d{3},\d+)")
_NUMBER_COLUMNS = (*_REQUIRED, "score")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    start_s: float
    end_s: float
    score: float | None
    rater: str
    row: int
    caption: str = ""
    video: str = ""


def label_error(path: Path, row: int | None, cause: str) -> KeyclipError:
    return KeyclipError("invalid_labels", f"{path}{f', row {row}' if row else ''}: {cause}")


def read_labels(path: Path, words_column: str = "caption") -> list[Label]:
    """A `words_column` other than `caption` is required, and takes its place."""
    # Raters' names in another encoding need only stay distinct.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = file.readlines()
    header_row, delimiter, names = _header(path, lines)
    if words_column not in (*names, "caption"):
        raise label_error(path, header_row, f"the header has no `{words_column}` column.")
    rows = list(_rows(path, lines, header_row, delimiter, names))
    for _, cells in rows:
        cells |= {name: _ungrouped(cells.get(name, "")) for name in _NUMBER_COLUMNS}
    numbers = [cells[name] for _, cells in rows for name in _NUMBER_COLUMNS]
    marks = {mark for text in numbers if not _MAYBE_THOUSANDS.fullmatch(text) for mark in ".," if mark in text}
    # Spreadsheets save with semicolons where a point groups thousands.
    marks = marks or (set() if delimiter == ";" else {"."})
    scored = any(cells.get("score") for _, cells in rows)
    rated = any(cells.get("rater") for _, cells in rows)
    labels: list[Label] = []
    for row, cells in rows:
        try:
            start_s, end_s = (_seconds(name, cells.get(name, ""), marks) for name in _REQUIRED)
            if _is_total(cells, start_s, end_s, labels):
                continue
            if end_s <= start_s:
                raise ValueError(f"end ({excerpt(cells['end'])}) is not after start ({excerpt(cells['start'])}).")
            if rated and not cells.get("rater"):
                raise ValueError("rater is empty, though other rows name one.")
            score = _number("score", cells.get("score", ""), marks) if scored else None
        except ValueError as error:
            raise label_error(path, row, str(error)) from None
        labels.append(
            Label(
                start_s,
                end_s,
                score,
                _rater(cells.get("rater", "")),
                row,
                cells.get(words_column, ""),
                cells.get("video", ""),
            )
        )
    return labels


def _rows(
    path: Path, lines: list[str], header_row: int, delimiter: str, names: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the header that hold anything, with their numbers as a spreadsheet shows them."""
    reader = csv.reader(lines[header_row:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for raw in reader:
            cells, row = [cell.replace("\0", "").strip() for cell in raw], header_row + reader.line_num
            if not any(cells) or _is_comment(cells, names) or list(map(_column_name, cells)) == names:
                continue
            if any(cell and not name for cell, name in zip(cells, [*names, *[""] * len(cells)], strict=False)):
                cause = "it has more values than the header has names. Decimal commas need semicolons between values."
                raise label_error(path, row, cause)
            yield row, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise label_error(path, header_row + reader.line_num, f"it is not valid CSV ({error}).") from None


def _is_comment(cells: list[str], names: list[str]) -> bool:
    """A caption or a name can start like a comment, as in `# 1 goal`. Its row then has a time in its place."""
    if cells[0].startswith("```") and not any(cells[1:]):  # Around a table that was pasted from Markdown.
        return True
    if not cells[0].startswith("# "):
        return False
    times = (cell for cell, name in zip(cells, names, strict=False) if name in _REQUIRED)
    return names[0] in _REQUIRED or not any(_NUMBER.match(_ungrouped(time)) for time in times)


def _is_total(cells: dict[str, str], start_s: float, end_s: float, above: list[Label]) -> bool:
    """A spreadsheet's row of sums. A clip can have the caption `Total` too, so the times must add up."""
    return (
        any(_TOTAL.fullmatch(cell) for cell in cells.values())
        and math.isclose(start_s, sum(label.start_s for label in above))
        and math.isclose(end_s, sum(label.end_s for label in above))
    )


def _rater(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def _ungrouped(number: str) -> str:
    number = unicodedata.normalize("NFKC", number)
    grouped = _GROUPED.fullmatch(number)
    return number.replace(grouped[1] or grouped[2] or grouped[3], "") if grouped else number


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first row that names both required columns. Anything above it is a title."""
    for row, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            names = [_column_name(cell) for cell in cells]
            if set(_REQUIRED) <= set(names):
                if twice := [name for name in _KNOWN if names.count(name) > 1]:
                    raise label_error(path, row, f"the header has two `{twice[0]}` columns.")
                # An unnamed first column is a table's row numbers.
                return row, delimiter, [names[0] or "row number", *names[1:]]
    raise label_error(path, None, "no header row names the columns `start` and `end`. Add one, and save as UTF-8 CSV.")


def _column_name(cell: str) -> str:
    name = cell.strip().casefold()
    return bare if (bare := _UNIT.sub("", name)) in _KNOWN else name


def _seconds(column: str, text: str, marks: set[str]) -> float:
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if ":" in text:
        raise ValueError(f"{column} is `{excerpt(text)}`, which is no time. Write 83.5, 1:23.5 or 00:01:23.5.")
    if (seconds := _number(column, text.removesuffix("s").strip(), marks)) < 0:
        raise ValueError(f"{column} is negative ({excerpt(text)}).")
    return seconds


def _number(column: str, text: str, marks: set[str]) -> float:
    """`marks` holds the decimal marks that the file's other numbers prove it to use."""
    if not text:
        raise ValueError(f"{column} is empty.")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise ValueError(f"{column} is `{excerpt(text)}`, which is no plain number.")
    if _MAYBE_THOUSANDS.fullmatch(text) and marks != {text[-4]}:
        whole = re.sub("[.,]", "", text)
        raise ValueError(f"{column} is `{text}`, which can mean {value:g} or {whole}. Write {whole}, or {text}0.")
    return value
