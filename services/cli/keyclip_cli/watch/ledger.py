"""What `watch` knows of each file and day. It is on disk, so that restarts lose nothing and memory stays flat."""

import math
import os
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from keyclip.errors import KeyclipError
from keyclip.schemas.summary import Clip, SummarisedVideo

LEDGER_FILE = "ledger.sqlite"
UNDATED = "undated"
"""The day of files that have no clock time."""

_VERSION = 1
_JOIN_S = 3600
_TABLES = """
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, version TEXT, modified_ns INTEGER, seen_s REAL, due_s REAL, scan INTEGER, outcome TEXT
);
CREATE INDEX IF NOT EXISTS waiting ON files (modified_ns) WHERE outcome IS NULL;
CREATE TABLE IF NOT EXISTS recordings (
    id TEXT PRIMARY KEY, camera TEXT, day TEXT, start_s REAL, clips INTEGER, record TEXT
);
CREATE INDEX IF NOT EXISTS by_day ON recordings (camera, day);
CREATE TABLE IF NOT EXISTS stale (camera TEXT, day TEXT, output TEXT, PRIMARY KEY (camera, day, output));
CREATE TABLE IF NOT EXISTS webhooks (id TEXT PRIMARY KEY, body TEXT, tries INTEGER DEFAULT 0, due_s REAL DEFAULT 0);
CREATE INDEX IF NOT EXISTS unsent ON webhooks (due_s) WHERE body IS NOT NULL;
"""

Output = Literal["events", "recap"]


def day_name(at: datetime | None) -> str:
    return str(at.date()) if at else UNDATED


class Day(NamedTuple):
    camera: str
    name: str

    def shifted(self, days: int) -> Day:
        return (
            self if self.name == UNDATED else self._replace(name=str(date.fromisoformat(self.name) + timedelta(days)))
        )


class Recording(BaseModel):
    """All that is kept of one of the recorder's files. Paths are from its camera's folder."""

    id: str
    video: SummarisedVideo
    clips: list[Clip]
    clip_paths: list[str]
    stills: list[tuple[float, str]]
    """For the recap's time-lapse, each with its time."""

    def day_at(self, time_s: float) -> Day:
        return Day(self.video.camera, day_name(self.video.clock_at(time_s)))


class SeenFile(NamedTuple):
    path: str
    """From the watched folder."""
    version: str
    modified_ns: int


class Ledger:
    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path)
        if self._database.execute("PRAGMA user_version").fetchone()[0] > _VERSION:
            raise KeyclipError(
                "bad_output", f"{path} was written by a newer Keyclip. Upgrade, or choose another folder."
            )
        self._database.executescript(f"{_TABLES} PRAGMA user_version = {_VERSION};")

    def close(self) -> None:
        self._database.close()

    def take_scan(self, files: Iterable[SeenFile], now_s: float, settle_s: float) -> None:
        """A new or changed file is due once a later scan finds it the same."""
        scan = int(now_s * 1000)
        with self._database as database:
            for path, version, modified_ns in files:
                known = database.execute(
                    "SELECT version, outcome FROM files WHERE path = ?", [os.fsencode(path)]
                ).fetchone()
                if known is None or known[0] != version:
                    row = os.fsencode(path), version, modified_ns, now_s, now_s + settle_s, scan
                    database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, NULL)", row)
                elif known[1] is None:
                    database.execute("UPDATE files SET scan = ? WHERE path = ?", [scan, os.fsencode(path)])
            database.execute("DELETE FROM files WHERE outcome IS NULL AND scan != ?", [scan])

    def due_files(self, most: int) -> list[SeenFile]:
        """The oldest first, as the recorder will delete those first."""
        query = "SELECT path, version, modified_ns FROM files WHERE outcome IS NULL AND due_s * 1000 <= scan"
        rows = self._database.execute(f"{query} ORDER BY modified_ns LIMIT ?", [most])
        return [SeenFile(os.fsdecode(path), *rest) for path, *rest in rows]

    def waiting_count(self, due_by_s: float = math.inf) -> int:
        query = "SELECT count(*) FROM files WHERE outcome IS NULL AND due_s <= ?"
        return int(self._database.execute(query, [due_by_s]).fetchone()[0])

    def unchanged_since_s(self, file: SeenFile) -> float:
        return float(
            self._database.execute("SELECT seen_s FROM files WHERE path = ?", [os.fsencode(file.path)]).fetchone()[0]
        )

    def put_off(self, file: SeenFile, until_s: float) -> None:
        with self._database as database:
            database.execute("UPDATE files SET due_s = ? WHERE path = ?", [until_s, os.fsencode(file.path)])

    def settle(self, file: SeenFile, recording: Recording | None) -> None:
        """In one transaction, so that a kill leaves the file either handled or waiting. A bad file has no recording."""
        with self._database as database:
            outcome = "handled" if recording else "failed"
            database.execute("UPDATE files SET outcome = ? WHERE path = ?", [outcome, os.fsencode(file.path)])
            if recording:
                first, at = recording.day_at(0), recording.video.recorded_at
                start_s = at.timestamp() if at else file.modified_ns / 1e9
                row = recording.id, *first, start_s, len(recording.clips), recording.model_dump_json()
                database.execute("REPLACE INTO recordings VALUES (?, ?, ?, ?, ?, ?)", row)
                # An event can cross midnight from the file before, and into the next.
                days = {first, *(recording.day_at(at_s) for at_s in (-_JOIN_S, recording.video.duration_s + _JOIN_S))}
                stale = [(*first, "recap"), *((*day, "events") for day in sorted(days))]
                database.executemany("INSERT OR IGNORE INTO stale VALUES (?, ?, ?)", stale)

    def recordings_of(self, day: Day) -> list[Recording]:
        """Those that start on it, in order."""
        return self._recordings(day, day, least_clips=0)

    def events_around(self, day: Day) -> list[Recording]:
        """Those with events, of the days next to it too, as files and events cross midnight."""
        return self._recordings(day.shifted(-2), day.shifted(1), least_clips=1)

    def _recordings(self, first: Day, last: Day, least_clips: int) -> list[Recording]:
        query = "SELECT record FROM recordings WHERE camera = ? AND day BETWEEN ? AND ? AND clips >= ?"
        rows = self._database.execute(f"{query} ORDER BY start_s, id", [*first, last.name, least_clips])
        return [Recording.model_validate_json(record) for (record,) in rows]

    def stale_days(self, output: Output) -> list[Day]:
        """The one that has waited longest first."""
        rows = self._database.execute("SELECT camera, day FROM stale WHERE output = ? ORDER BY rowid", [output])
        return list(map(Day._make, rows))

    def mark_fresh(self, day: Day, output: Output) -> None:
        with self._database as database:
            database.execute("DELETE FROM stale WHERE camera = ? AND day = ? AND output = ?", [*day, output])

    def add_webhooks(self, bodies: Iterable[tuple[str, str]]) -> None:
        """Each with its id. One that is known already is not sent again."""
        with self._database as database:
            database.executemany("INSERT OR IGNORE INTO webhooks (id, body) VALUES (?, ?)", bodies)

    def due_webhooks(self, now_s: float) -> Iterator[tuple[str, str, int]]:
        """Each as its id, its body and its tries so far."""
        query = (
            "SELECT id, body, tries FROM webhooks WHERE body IS NOT NULL AND due_s <= ? ORDER BY due_s, rowid LIMIT 1"
        )
        while row := self._database.execute(query, [now_s]).fetchone():
            yield row

    def note_webhook_try(self, message_id: str, again_at_s: float | None) -> None:
        query = "UPDATE webhooks SET tries = tries + 1, due_s = ?1, body = iif(?1 IS NULL, NULL, body) WHERE id = ?2"
        with self._database as database:
            database.execute(query, [again_at_s, message_id])
