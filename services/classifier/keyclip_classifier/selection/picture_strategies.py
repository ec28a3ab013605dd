"""Picks the strategy where no passage of speech is sought: events, highlights or informative runs."""

import math
from collections.abc import Sequence
from dataclasses import replace

from keyclip.options import Options
from keyclip.schemas.summary import NOTHING_HAPPENS
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Selection, Videos, total_duration_s
from keyclip_classifier.selection.edge_snapping import TUNING as SNAPPING
from keyclip_classifier.selection.events import choose_events
from keyclip_classifier.selection.highlights import choose_highlights
from keyclip_classifier.selection.informative_runs import choose_informative_runs
from keyclip_classifier.selection.sentence_timeline import SentenceTimeline
from keyclip_classifier.selection.speech import with_whole_sentences
from keyclip_classifier.selection.unusable_seconds import unusable_seconds
from keyclip_classifier.time_series import seconds_of


def choose_without_passages(
    videos: Videos, timeline: SentenceTimeline, options: Options, limits: ClipLimits, taken: Sequence[ClipSpan]
) -> Selection:
    if not timeline.spans and not any(video.scores.any() for video in videos.values()):
        return Selection([], ["No speech was heard, and there is no picture, so there are no clips."])
    spans, warnings = _choose_by_scores(videos, options, limits, taken)
    return Selection(with_whole_sentences(spans, timeline) if timeline.spans else spans, warnings)


def _choose_by_scores(videos: Videos, options: Options, limits: ClipLimits, taken: Sequence[ClipSpan]) -> Selection:
    unusable, footage_s = unusable_seconds(videos), total_duration_s(videos)
    if all(video.features.damaged.all() for video in videos.values()):
        return Selection([], ["No second of this video is undamaged, so there are no clips."])
    if all(mask.all() for mask in unusable.values()):
        return Selection([], [f"{NOTHING_HAPPENS}: the picture is blank throughout, so there are no clips."])
    if options.keeps_events:
        return choose_events(videos)
    for span in taken:  # With room for the edges of its neighbours to move.
        unusable[span.video][seconds_of((max(span.start_s - SNAPPING.reach_s, 0), span.end_s + SNAPPING.reach_s))] = (
            True
        )
    if all(mask.all() for mask in unusable.values()):
        return Selection([], [])
    if len(videos) == 1 and footage_s < limits.shortest_s + 1e-3 and options.duration in (None, "auto"):
        return Selection([ClipSpan(index, 0, footage_s) for index in videos], [])
    if limits.is_bounded:
        if options.duration and limits.max_clips and not limits.stated_longest_s:
            # The default longest clip gives way to two stated limits.
            limits = replace(limits, longest_s=max(limits.longest_s, math.ceil(limits.total_s / limits.max_clips)))
        return choose_highlights(videos, limits, unusable)
    if spans := choose_informative_runs(videos, limits, unusable):
        return Selection(spans, [])
    one_clip = Options(max_clips=1, min_clip=options.min_clip, max_clip=options.max_clip)
    best = choose_highlights(videos, ClipLimits.of(one_clip, footage_s), unusable)
    return Selection(best.spans, ["No stretch was classed informative, so the clip is the best there is."])
