"""Gives each HiLight tag a clip that leads up to it, and the rest of the length to another strategy."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Selection, Videos

HILIGHT_REASON = "leads up to your HiLight tag"
# People press the button once the thing has happened.
_AFTER_TAG_S = 1
_SHORTEST_S = 3


def has_hilight(span: ClipSpan, videos: Videos) -> bool:
    return any(span.start_s <= at_s <= span.end_s for at_s in videos[span.video].features.video.hilights_s)


def with_hilights(
    videos: Videos, limits: ClipLimits, choose_rest: Callable[[ClipLimits, list[ClipSpan]], Selection]
) -> Selection:
    """`choose_rest` gets the limits that are left, and the clips that are taken."""
    tagged = _tagged_clips(videos, limits)
    if not tagged:
        return choose_rest(limits, [])
    spare_s = limits.total_s - sum(span.length_s for span in tagged)
    spare_clips = limits.max_clips - len(tagged) if limits.max_clips else math.inf
    if spare_s < -1 or spare_clips < 0:
        return Selection(tagged, ["Every HiLight tag has a clip, so there is more than you asked for."])
    if spare_s < (limits.stated_shortest_s or min(limits.shortest_s, _SHORTEST_S)) or not spare_clips:
        return Selection(tagged, [])
    rest = choose_rest(replace(limits, total_s=spare_s, max_clips=limits.max_clips and int(spare_clips)), tagged)
    return Selection(_merged([*tagged, *rest.spans]), rest.warnings if rest.spans else [])


def _tagged_clips(videos: Videos, limits: ClipLimits) -> list[ClipSpan]:
    tags = [(index, at_s) for index, video in videos.items() for at_s in video.features.video.hilights_s]
    least_s = limits.stated_shortest_s or min(_SHORTEST_S, limits.longest_s)
    length_s = max(min((limits.shortest_s + limits.longest_s) / 2, limits.total_s / max(len(tags), 1)), least_s)
    clips = []
    for index, at_s in tags:
        end_s = min(max(at_s + min(_AFTER_TAG_S, length_s / 4), min(length_s, least_s)), videos[index].duration_s)
        clips.append(ClipSpan(index, max(end_s - length_s, 0), end_s))
    return _merged(clips)


def _merged(spans: Iterable[ClipSpan]) -> list[ClipSpan]:
    merged: list[ClipSpan] = []
    for span in sorted(spans):
        if merged and merged[-1].video == span.video and span.start_s < merged[-1].end_s:
            merged[-1] = merged[-1]._replace(end_s=max(merged[-1].end_s, span.end_s))
        else:
            merged.append(span)
    return merged
