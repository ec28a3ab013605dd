"""events.csv: a row for each event."""

from collections.abc import Iterable
from typing import NamedTuple

from keyclip.cameras.events import Event
from keyclip.cameras.object_names import objects_phrase
from keyclip.spreadsheets import csv_bytes

EVENTS_FILE = "events.csv"


class EventRow(NamedTuple):
    """Columns are only ever added at the end. Paths are from the table's folder, but `file` is the original's."""

    clock: str
    camera: str
    file: str
    offset_s: float
    length_s: float
    objects: str
    caption: str
    keyframe: str
    clip: str


def event_row(event: Event, clip_path: str) -> EventRow:
    first, main = event.parts[0], event.main_clip
    return EventRow(
        clock=event.started_at.isoformat(timespec="seconds") if event.started_at else "",
        camera=first.video.camera,
        file=first.video.path,
        offset_s=round(first.span_s[0], 1),
        length_s=round(event.length_s, 1),
        objects=objects_phrase(event.objects),
        caption=main.caption or "",
        keyframe=main.keyframe.path if main.keyframe else "",
        clip=clip_path,
    )


def events_csv(rows: Iterable[EventRow]) -> bytes:
    return csv_bytes([EventRow._fields, *rows])
