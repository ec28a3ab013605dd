"""A table with a row for each event, which brings the clips along."""

from collections.abc import Iterator

from keyclip.cameras.event_table import EVENTS_FILE, event_row, events_csv
from keyclip.cameras.events import events_of
from keyclip.schemas.summary import clip_path
from keyclip_renderer.export_interface import JobResult, OutputFile

POSITION = 80
CONTENT_TYPES = {".csv": "text/csv; charset=utf-8"}


def files(result: JobResult) -> Iterator[OutputFile]:
    if not result.options.writes_event_table:
        return
    rows = [
        event_row(event, clip_path(number) if result.has_footage([event.main_clip]) else "")
        for number, event in enumerate(events_of(result.summary), 1)
    ]
    yield OutputFile(EVENTS_FILE, events_csv(rows))
