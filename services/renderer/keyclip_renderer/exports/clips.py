"""Each clip as a video of its own."""

from collections.abc import Iterator
from functools import partial

from keyclip.cameras.events import events_of
from keyclip.schemas.summary import clip_path
from keyclip_renderer.export_interface import JobResult, OutputFile

POSITION = 90
IS_IN_ALL = False


def files(result: JobResult) -> Iterator[OutputFile]:
    """An event that crosses files is one video."""
    for number, event in enumerate(events_of(result.summary), 1):
        if result.has_footage(clips := [part.clip for part in event.parts]):
            yield OutputFile(clip_path(number), partial(result.write_clips, clips))
