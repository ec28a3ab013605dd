"""Chooses clips by the strategy that the options ask for, puts them in order, and says why each was chosen."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keyclip.options import ClipEdit, Options
from keyclip.play_order import play_order
from keyclip.schemas.match import Match
from keyclip.schemas.summary import NOTHING_HAPPENS, Chapter
from keyclip_classifier.chapters.outline import find_chapters
from keyclip_classifier.input_video import InputVideo, distinct_videos, first_copies, times_of
from keyclip_classifier.recording import Recording, RecordingPart
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Selection, Videos, total_duration_s
from keyclip_classifier.selection.events import choose_events
from keyclip_classifier.selection.highlights import choose_highlights
from keyclip_classifier.selection.informative_runs import choose_informative_runs
from keyclip_classifier.selection.query import choose_by_query
from keyclip_classifier.selection.reasons import explain_clip
from keyclip_classifier.selection.sentence_candidates import Passages
from keyclip_classifier.selection.sentence_timeline import SentenceTimeline
from keyclip_classifier.selection.speech import choose_by_speech, rescore_by_speech, with_whole_sentences
from keyclip_classifier.selection.unusable_seconds import unusable_seconds
from keyclip_classifier.selection.user_clips import checked_span
from keyclip_classifier.sentence_scoring.sentence_model import SentenceModel, shipped_sentence_model


class ChosenClip(NamedTuple):
    span: ClipSpan
    reason: str
    edit: ClipEdit | None = None
    """As the user gave it."""


@dataclass(frozen=True)
class Choice:
    videos: list[ScoredVideo]
    """In the order given, with their final scores."""
    clips: list[ChosenClip]
    warnings: list[str]
    chapters: list[Chapter]


def select_clips(
    inputs: Sequence[InputVideo],
    options: Options,
    matches: Sequence[Match] = (),
    sentence_scorer: SentenceModel | None = None,
) -> Choice:
    videos = distinct_videos(inputs)
    limits = ClipLimits.of(options, total_duration_s(videos))
    if not any(video.features.video.has_picture for video in videos.values()):
        videos = {index: replace(video, scores=np.zeros(len(video.scores))) for index, video in videos.items()}
    times = times_of(inputs, options)
    order = play_order({index: times[index].recorded_at for index in videos}, options)
    places = {index: place for place, index in enumerate(order)}
    speeches = {index: speech for index in places if (speech := inputs[index].speech) and speech.transcript.sentences}
    recording = Recording(
        [
            RecordingPart(index, videos[index].duration_s, speeches.get(index), inputs[index].text_frames)
            for index in places
        ]
    )
    importance = (sentence_scorer or shipped_sentence_model()).importance(recording)
    chapters = find_chapters(recording, importance)
    timeline = SentenceTimeline(videos, {index: speech.transcript for index, speech in speeches.items()}, limits)
    if speeches:
        videos = rescore_by_speech(videos, timeline, importance)

    warnings = []
    if options.clips:
        durations_s = [video.scored.duration_s for video in inputs]
        clips = [
            ChosenClip(checked_span(clip, number, durations_s), "chosen by you", clip)
            for number, clip in enumerate(options.clips, 1)
        ]
    elif options.query:
        whole_events = options.keeps_events
        hits, videos = choose_by_query(videos, timeline, limits, matches, whole_events=whole_events)
        reasons = {hit.span: f"matches: {hit.text or options.query}" for hit in hits}
        spans = _in_order(reasons, places) if whole_events else list(reasons)
        clips = [ChosenClip(_rounded(span, videos), reasons[span]) for span in spans]
        warnings = [] if clips else [_nothing_matches(inputs)]
    else:
        if speeches and limits.is_bounded:
            passages = Passages(recording, importance, chapters, timeline, limits)
            spans, warnings = choose_by_speech(videos, timeline, passages, limits)
        else:
            spans, warnings = _choose_without_passages(videos, timeline, options, limits)
        clips = _explained(_in_order(spans, places), videos, timeline)
    return Choice([videos[index] for index in first_copies(inputs)], clips, warnings, chapters)


def _choose_without_passages(
    videos: Videos, timeline: SentenceTimeline, options: Options, limits: ClipLimits
) -> Selection:
    if not timeline.spans and not any(video.scores.any() for video in videos.values()):
        return Selection([], ["No speech was heard, and there is no picture, so there are no clips."])
    spans, warnings = _choose_by_scores(videos, options, limits)
    return Selection(with_whole_sentences(spans, timeline) if timeline.spans else spans, warnings)


def _choose_by_scores(videos: Videos, options: Options, limits: ClipLimits) -> Selection:
    unusable, footage_s = unusable_seconds(videos), total_duration_s(videos)
    if all(video.features.damaged.all() for video in videos.values()):
        return Selection([], ["No second of this video is undamaged, so there are no clips."])
    if all(mask.all() for mask in unusable.values()):
        return Selection([], [f"{NOTHING_HAPPENS}: the picture is blank throughout, so there are no clips."])
    if options.keeps_events:
        return choose_events(videos)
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


def _in_order(spans: Iterable[ClipSpan], places: Mapping[int, int]) -> list[ClipSpan]:
    return sorted(spans, key=lambda span: (places[span.video], span))


def _explained(spans: Sequence[ClipSpan], videos: Videos, timeline: SentenceTimeline) -> list[ChosenClip]:
    sentence_starts = {(sentence.video, sentence.start_s) for sentence in timeline.spans}
    clips = []
    for span in spans:
        is_said = (span.video, span.start_s) in sentence_starts
        reason = "says what the talk is about" if is_said else explain_clip(videos[span.video], span.times_s)
        clips.append(ChosenClip(_rounded(span, videos), reason))
    return [clip for clip in clips if clip.span.length_s > 0]


def _rounded(span: ClipSpan, videos: Videos) -> ClipSpan:
    return ClipSpan(span.video, round(span.start_s, 3), round(min(span.end_s, videos[span.video].duration_s), 3))


def _nothing_matches(videos: Sequence[InputVideo]) -> str:
    unheard = any(video.scored.features.video.audio and not video.speech for video in videos)
    advice = " What is said is searched only with the `transcribe` option." if unheard else ""
    return f"Nothing matches the query, so there are no clips.{advice}"
