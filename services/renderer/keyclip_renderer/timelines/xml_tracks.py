"""Lays clips out on the tracks of Final Cut Pro 7 XML, where each audio channel has a track of its own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from keyclip_renderer.timelines.edit_list import Event
from keyclip_renderer.timelines.source_streams import TimelineSource


class Track(NamedTuple):
    kind: Literal["picture", "stereo", "mono"]
    ordinal: int = 0
    """Among the tracks of its kind. The two of a stereo pair share one."""
    side: int = 0
    """1 for the right of a stereo pair."""

    @property
    def media_type(self) -> str:
        return "video" if self.kind == "picture" else "audio"


@dataclass(frozen=True)
class ClipItem:
    """A clip's picture, or one channel of its sound. Indexes count from 1."""

    event: Event
    track: Track
    track_index: int
    """Among the sequence's tracks of its media type."""
    clip_index: int
    """Among the items on its track."""
    source_track_index: int

    @property
    def id(self) -> str:
        return f"clipitem-{self.event.number}-{self.track.media_type}-{self.track_index}"

    @property
    def enabled(self) -> bool:
        """Sound that the reel leaves out is there to be switched on."""
        streams = () if self.track.kind == "picture" else self.event.file.source.audio_streams
        return not any(stream.left_out and self.source_track_index in stream.channels for stream in streams)


def lay_out(events: Sequence[Event]) -> list[ClipItem]:
    """The items clip by clip, each clip's picture first."""
    wanted = [(event, track, channel) for event in events for track, channel in _tracks(event.file.source)]
    audio_tracks = {track for _, track, _ in wanted if track.kind != "picture"}
    in_order = sorted(audio_tracks, key=lambda track: (track.kind != "stereo", track))
    track_indexes = {Track("picture"): 1} | {track: index for index, track in enumerate(in_order, 1)}
    items, counts = [], Counter[Track]()
    for event, track, source_track_index in wanted:
        counts[track] += 1
        items.append(ClipItem(event, track, track_indexes[track], counts[track], source_track_index))
    return items


def _tracks(source: TimelineSource) -> Iterator[tuple[Track, int]]:
    """Each with the source's track that it plays. Mono sound on half of a stereo pair would be heard on one side."""
    if source.video.has_picture:
        yield Track("picture"), 1
    pairs = [stream.channels for stream in source.audio_streams if len(stream.channels) == 2]
    others = [stream.channels for stream in source.audio_streams if len(stream.channels) != 2]
    for ordinal, pair in enumerate(pairs):
        yield from ((Track("stereo", ordinal, side), channel) for side, channel in enumerate(pair))
    for ordinal, channel in enumerate(channel for channels in others for channel in channels):
        yield Track("mono", ordinal), channel
