"""Events as their owner sees them: one for each thing that happened, however many files it crosses."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from keyclip.schemas.summary import Clip, SummarisedVideo, Summary

LONGEST_LULL_S = 2
"""An event goes on through a pause this long."""
# Names give whole seconds, a recorder may lose some as it starts a file, and a dashcam's files overlap.
_JOIN_TOLERANCE_S = 5


class EventPart(NamedTuple):
    """What one file has of an event."""

    video: SummarisedVideo
    clip: Clip

    @property
    def span_s(self) -> tuple[float, float]:
        """Without the clip's padding."""
        return self.clip.event_s or (self.clip.start_s, self.clip.end_s)


@dataclass(frozen=True)
class Event:
    parts: list[EventPart]

    @property
    def started_at(self) -> datetime | None:
        return self.parts[0].video.clock_at(self.parts[0].span_s[0])

    @property
    def length_s(self) -> float:
        first, last = self.parts[0], self.parts[-1]
        return _apart_s(first.video, last.video) + last.span_s[1] - first.span_s[0]

    @property
    def objects(self) -> dict[str, int]:
        """The most of each kind that were in view at once."""
        counts: dict[str, int] = {}
        for name, count in (pair for part in self.parts for pair in (part.clip.objects or {}).items()):
            counts[name] = max(counts.get(name, 0), count)
        return counts

    @property
    def main_clip(self) -> Clip:
        """The one whose keyframe and caption stand for the event."""

        def merit(part: EventPart) -> tuple[bool, int, float]:
            return part.clip.own_caption, sum((part.clip.objects or {}).values()), part.span_s[1] - part.span_s[0]

        return max(self.parts, key=merit).clip


def join_events(parts: Iterable[EventPart]) -> list[Event]:
    """The parts come in the order of their videos, and events in that of their first parts."""
    events: list[Event] = []
    latest: dict[str, Event] = {}
    for part in parts:
        event = latest.get(part.video.camera)
        if event and _goes_on(event.parts[-1], part):
            event.parts.append(part)
        else:
            events.append(Event([part]))
            latest[part.video.camera] = events[-1]
    return events


def events_of(summary: Summary) -> list[Event]:
    """Where clips were not chosen as events, each counts as one."""
    events: list[Event] = []
    for clip in summary.clips:
        if not (events and clip.continues):
            events.append(Event([]))
        events[-1].parts.append(EventPart(summary.videos[clip.video], clip))
    return events


def _goes_on(before: EventPart, after: EventPart) -> bool:
    first, second = before.video, after.video
    if first is second or not (first.recorded_at and second.recorded_at):
        return False
    is_next_file = abs(_apart_s(first, second) - first.duration_s) <= min(_JOIN_TOLERANCE_S, first.duration_s / 2)
    lull_s = first.duration_s - before.span_s[1] + after.span_s[0]
    return is_next_file and (first.width, first.height) == (second.width, second.height) and lull_s < LONGEST_LULL_S + 1


def _apart_s(first: SummarisedVideo, second: SummarisedVideo) -> float:
    return (
        second.recorded_at.timestamp() - first.recorded_at.timestamp()
        if first.recorded_at and second.recorded_at
        else 0
    )
