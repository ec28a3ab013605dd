"""Chooses clips by the strategy that the options ask for, puts them in order, and says why each was chosen."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keyclip.options import ClipEdit, Options
from keyclip.play_order import play_order
from keyclip.schemas.match import Match
from keyclip.schemas.music import Music
from keyclip.schemas.summary import Chapter
from keyclip_classifier.chapters.outline import find_chapters
from keyclip_classifier.chapters.titles import clip_titles
from keyclip_classifier.input_video import InputVideo, distinct_videos, first_copies, recordings_among, times_of
from keyclip_classifier.recording import Recording, RecordingPart
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.beat_snapping import onto_beats
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Selection, Videos, total_duration_s
from keyclip_classifier.selection.hilight_clips import HILIGHT_REASON, has_hilight, with_hilights
from keyclip_classifier.selection.joined_parts import JoinedParts
from keyclip_classifier.selection.picture_strategies import choose_without_passages
from keyclip_classifier.selection.query import choose_by_query
from keyclip_classifier.selection.reasons import explain_clip
from keyclip_classifier.selection.sentence_candidates import Passages
from keyclip_classifier.selection.sentence_timeline import SentenceTimeline
from keyclip_classifier.selection.speech import choose_by_speech, rescore_by_speech
from keyclip_classifier.selection.user_clips import checked_span
from keyclip_classifier.sentence_scoring.sentence_model import SentenceModel, shipped_sentence_model

_MOST_NAMED = 20


class ChosenClip(NamedTuple):
    span: ClipSpan
    reason: str
    edit: ClipEdit | None = None
    """As the user gave it."""
    title: str | None = None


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
    music: Music | None = None,
) -> Choice:
    videos = distinct_videos(inputs)
    recordings = recordings_among(inputs, videos)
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
        # Sentences and events lie in single files, and events are joined later.
        joined = JoinedParts(videos, [[index] for index in videos] if speeches or options.keeps_events else recordings)

        def choose(spare: ClipLimits, taken: list[ClipSpan]) -> Selection:
            if speeches and spare.is_bounded:
                passages = Passages(recording, importance, chapters, timeline, spare)
                return choose_by_speech(videos, timeline, passages, spare)
            return choose_without_passages(joined.videos, timeline, options, spare, taken)

        limits = limits.shared_by([video.duration_s for video in joined.videos.values()])
        spans, warnings = with_hilights(joined.videos, limits, choose)
        spans = [piece for span in _in_order(spans, places) for piece in joined.pieces(span)]
        if music and not options.keeps_events:
            spans = onto_beats(spans, videos, limits, music, _fixed_edges(inputs, recordings))
        clips = _explained(spans, videos, timeline)
        warnings += [] if options.keeps_events or not clips else _left_out(inputs, recordings, spans)
    if speeches:
        titles = clip_titles(recording, [clip.span for clip in clips])
        clips = [clip._replace(title=title) for clip, title in zip(clips, titles, strict=True)]
    return Choice([videos[index] for index in first_copies(inputs)], clips, warnings, chapters)


def _in_order(spans: Iterable[ClipSpan], places: Mapping[int, int]) -> list[ClipSpan]:
    return sorted(spans, key=lambda span: (places[span.video], span))


def _explained(spans: Sequence[ClipSpan], videos: Videos, timeline: SentenceTimeline) -> list[ChosenClip]:
    sentence_starts = {(sentence.video, sentence.start_s) for sentence in timeline.spans}
    clips = []
    for span in spans:
        is_said = (span.video, span.start_s) in sentence_starts
        reason = "says what the talk is about" if is_said else explain_clip(videos[span.video], span.times_s)
        clips.append(ChosenClip(_rounded(span, videos), HILIGHT_REASON if has_hilight(span, videos) else reason))
    return [clip for clip in clips if clip.span.length_s > 0]


def _fixed_edges(inputs: Sequence[InputVideo], recordings: Sequence[Sequence[int]]) -> Callable[[ClipSpan], bool]:
    """Tells a clip that holds speech, or that reaches the next part of its recording."""
    continued = {index for parts in recordings for index in parts[:-1]}

    def is_fixed(span: ClipSpan) -> bool:
        video = inputs[span.video]
        if video.speech and video.speech.transcript.within(*span.times_s):
            return True
        return span.video in continued and span.end_s >= video.scored.duration_s

    return is_fixed


def _left_out(
    inputs: Sequence[InputVideo], recordings: Sequence[Sequence[int]], spans: Sequence[ClipSpan]
) -> list[str]:
    shown = {span.video for span in spans}
    names = [inputs[parts[0]].path for parts in recordings if shown.isdisjoint(parts)]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return [f"Left out, with no clip: {', '.join(names)}. A longer duration may take them in."] if names else []


def _rounded(span: ClipSpan, videos: Videos) -> ClipSpan:
    return ClipSpan(span.video, round(span.start_s, 3), round(min(span.end_s, videos[span.video].duration_s), 3))


def _nothing_matches(videos: Sequence[InputVideo]) -> str:
    unheard = any(video.scored.features.video.audio and not video.speech for video in videos)
    advice = " What is said is searched only with the `transcribe` option." if unheard else ""
    return f"Nothing matches the query, so there are no clips.{advice}"
