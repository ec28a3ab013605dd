"""The strategy of the `events` preset: one padded clip for each event, with no limit on length."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_closing

from keyclip.arrays import Mask, runs
from keyclip.cameras.events import LONGEST_LULL_S
from keyclip.schemas.summary import NOTHING_HAPPENS
from keyclip_classifier.scoring.scorer import INFORMATIVE_FROM, ScoredVideo
from keyclip_classifier.selection.clip_spans import ClipSpan, Selection, Videos
from keyclip_classifier.selection.edge_snapping import without_slivers
from keyclip_classifier.selection.informative_runs import smooth_decisions


@dataclass(frozen=True)
class EventTuning:
    """Where an event starts and ends.

    Attributes:
        padding_s: What a clip shows before its event, and after it.
        moving_change_levels: Where the camera moves, an event also needs this much change of grey levels.
    """

    padding_s: int = 2
    moving_change_levels: float = 2


TUNING = EventTuning()


def choose_events(videos: Videos) -> Selection:
    spans = [span for index, video in videos.items() for span in _padded_events(index, video)]
    if spans:
        return Selection(spans, [])
    if others := sum(len(runs(unpadded_events(replace(video, wanted_seconds=True)))) for video in videos.values()):
        return Selection([], [f"{NOTHING_HAPPENS} that matches what you asked for. Other events: {others}."])
    return Selection([], [f"{NOTHING_HAPPENS}: no event was found, so there are no clips."])


def event_seconds(video: ScoredVideo) -> Mask:
    """Activity before a fixed camera, and bursts of sound."""
    happening = (video.heuristics.active | video.heuristics.has_burst) & ~video.features.damaged & video.wanted_seconds
    return np.asarray(happening | binary_closing(happening, np.ones(LONGEST_LULL_S + 1)))


def unpadded_events(video: ScoredVideo) -> Mask:
    """Where the camera moves there is no background, so there the scores decide."""
    features = video.features
    informative = smooth_decisions(video.scores >= INFORMATIVE_FROM, minimum_run_s=1)
    in_motion = ~features.fixed_camera & (features.change > TUNING.moving_change_levels)
    return np.asarray(event_seconds(video) | (informative & in_motion & video.wanted_seconds))


def _padded_events(index: int, video: ScoredVideo) -> list[ClipSpan]:
    features, events = video.features, runs(unpadded_events(video))
    borders_s = [0, *((end + start) / 2 for (_, end), (start, _) in pairwise(events)), video.duration_s]
    spans = (
        ClipSpan(index, max(start - TUNING.padding_s, earliest_s), min(end + TUNING.padding_s, latest_s))
        for (start, end), (earliest_s, latest_s) in zip(events, pairwise(borders_s), strict=False)
    )
    return [without_slivers(span, features.cuts_s, TUNING.padding_s) for span in spans]
