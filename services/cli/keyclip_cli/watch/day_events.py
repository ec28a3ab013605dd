"""Writes a camera's table and page of one day's events, from what was kept of its files."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import jinja2

from keyclip.cameras.event_table import EVENTS_FILE, EventRow, event_row, events_csv
from keyclip.cameras.events import Event, EventPart, join_events
from keyclip.storage.blobs import whole_file
from keyclip.storage.output_folder import OutputFolder
from keyclip_cli.watch.clip_joining import join_clip_files
from keyclip_cli.watch.day_recap import RECAP_FILE
from keyclip_cli.watch.ledger import Day, Recording, day_name

PAGE_FILE = "index.html"

_PAGE: jinja2.Template = jinja2.Template(Path(__file__).with_name("day.html").read_text("utf-8"), autoescape=True)


class DayEvents:
    """Those that begin on the day."""

    def __init__(self, day: Day, recordings: Sequence[Recording], output: Path) -> None:
        self.day, self._camera_folder = day, output / day.camera
        self._paths = {
            id(clip): path for own in recordings for clip, path in zip(own.clips, own.clip_paths, strict=True)
        }
        events = join_events(EventPart(own.video, clip) for own in recordings for clip in own.clips)
        self.events = [own for own in events if day_name(own.started_at) == day.name]

    def first_clip(self, event: Event) -> str:
        """It stays the same while an event grows, and so serves as its id."""
        return self._paths[id(event.parts[0].clip)]

    def row(self, event: Event) -> EventRow:
        row = event_row(event, self._clip_path(event))
        keyframe, clip = (
            path and posixpath.relpath(f"/{path}", f"/{self.day.name}") for path in (row.keyframe, row.clip)
        )
        return row._replace(keyframe=keyframe, clip=clip)

    def join_clips(self, staging: Path) -> None:
        """For the events that cross files, unless that is done already."""
        for event in (event for event in self.events if len(event.parts) > 1):
            whole = self._camera_folder / self._clip_path(event)
            parts = [self._camera_folder / self._paths[id(part.clip)] for part in event.parts]
            with suppress(FileNotFoundError):  # The user has cleared out that day.
                if not whole.exists() or whole.stat().st_mtime_ns <= max(part.stat().st_mtime_ns for part in parts):
                    with whole_file(whole, staging) as file:
                        join_clip_files(parts, file)

    def write(self, *, has_recap: bool) -> None:
        """Each by itself, so that one which the user has edited does not hold up the other."""
        rows, folder = list(map(self.row, self.events)), self._camera_folder / self.day.name
        page = _PAGE.render(day=self.day, rows=rows, table=EVENTS_FILE, recap=has_recap and RECAP_FILE)
        try:
            OutputFolder(folder, "page").write([PAGE_FILE], lambda _name: [page.encode(errors="replace")])
        finally:
            OutputFolder(folder, "events").write([EVENTS_FILE], lambda _name: [events_csv(rows)])

    def _clip_path(self, event: Event) -> str:
        first = self.first_clip(event)
        return first if len(event.parts) == 1 else f"{first.removesuffix('.mp4')}-whole.mp4"
