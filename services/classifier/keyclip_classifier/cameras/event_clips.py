"""Gives the clips of events what only events have: their own times, their objects, and their joins across files."""

from collections.abc import Sequence

import numpy as np

from keyclip.cameras.events import EventPart, join_events
from keyclip.schemas.summary import Clip, SummarisedVideo
from keyclip_classifier.cameras.sightings import Sightings
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.events import unpadded_events
from keyclip_classifier.time_series import seconds_of


def as_events(
    clips: Sequence[Clip],
    videos: Sequence[SummarisedVideo],
    scored: Sequence[ScoredVideo],
    sightings: Sequence[Sightings | None],
) -> list[Clip]:
    """The same clips, with those of one event together."""
    happening = {video: unpadded_events(scored[video]) for video in {clip.video for clip in clips}}
    for clip in clips:
        span_s = clip.start_s, clip.end_s
        # A clip that starts in the middle of a second shares it with its neighbour.
        own = seconds_of((np.ceil(clip.start_s), clip.end_s))
        if len(seconds := np.flatnonzero(happening[clip.video][own]) + own.start):
            clip.event_s = float(seconds[0]), min(float(seconds[-1] + 1), clip.end_s)
        if seen := sightings[clip.video]:
            clip.objects = seen.counts(span_s)
            if clip.keyframe and (clearest_s := seen.clearest_s(span_s)) is not None:
                clip.keyframe.time_s, clip.keyframe.blank = clearest_s, False
    events = join_events(EventPart(videos[clip.video], clip) for clip in clips)
    for part in (part for event in events for part in event.parts[1:]):
        part.clip.continues = True
    return [part.clip for event in events for part in event.parts]
