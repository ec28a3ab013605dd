"""The ways in which steps fall into parts."""

import json
from collections.abc import Iterator, Mapping

from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.pipeline.step import FanOut, Part
from keyclip.schemas.cuts import CutSearch
from keyclip.schemas.segment import RecapSegment, ReelSegments, Segment
from keyclip.schemas.speech_source import SpeechSource
from keyclip.schemas.subjects import SubjectSearches
from keyclip.schemas.summary import Clip, Summary


def _chunks(videos: Mapping[int, VideoInfo], _options: Options) -> Iterator[Part]:
    return (Part(index, number) for index, video in videos.items() for number in range(len(video.chunk_starts_s)))


def _stills(times_ms: Mapping[int, list[int]], _options: Options) -> Iterator[Part]:
    return (Part(video, time_ms) for video, own_ms in times_ms.items() for time_ms in own_ms)


def _speech_segments(starts_s: Mapping[int, list[float]], _options: Options) -> Iterator[Part]:
    return (Part(video, number) for video, own_s in starts_s.items() for number in range(len(own_s)))


def _videos_with_sound_or_words(videos: Mapping[int, VideoInfo], _options: Options) -> Iterator[Part]:
    return (Part(index) for index, video in videos.items() if video.audio or video.is_transcript)


def _videos_with_speech(sources: Mapping[int, SpeechSource], _options: Options) -> Iterator[Part]:
    return (Part(video) for video, source in sources.items() if source.kind != "none")


def _videos_for_whisper(sources: Mapping[int, SpeechSource], _options: Options) -> Iterator[Part]:
    return (Part(video) for video, source in sources.items() if source.kind == "whisper")


def _cut_searches(searches: list[CutSearch], _options: Options) -> Iterator[Part]:
    return (Part(search.video, json.dumps(search.span_s)) for search in searches)


def _subject_searches(searches: SubjectSearches, _options: Options) -> Iterator[Part]:
    return (Part(video, search.model_dump_json()) for video, search in searches)


def _keyframes(summary: Summary, _options: Options) -> list[Part]:
    """In the order in which they are decoded fastest."""
    return sorted(Part(clip.video, clip.keyframe.time_ms) for clip in summary.clips if clip.keyframe)


def _keyframes_to_caption(summary: Summary, options: Options) -> Iterator[Part]:
    """A model would invent a scene for a blank picture."""
    for clip in summary.clips:
        is_wanted = not clip.caption_removed and (not clip.own_caption or options.compare_greedy)
        if clip.keyframe and not clip.keyframe.blank and is_wanted:
            yield Part(clip.video, clip.keyframe.time_ms)


def clip_part(clip: Clip) -> Part:
    return Part(clip.video, json.dumps([clip.start_s, clip.end_s]))


def _clips(summary: Summary, _options: Options) -> Iterator[Part]:
    return map(clip_part, summary.clips)


def segment_part(video: int, segment: Segment | RecapSegment) -> Part:
    return Part(video, segment.model_dump_json())


def _segments(segments: ReelSegments, _options: Options) -> Iterator[Part]:
    yield from (segment_part(*own) for own in segments.of_recap)
    yield from (segment_part(*own) for of_clip in segments.of_clips for own in of_clip)


CHUNKS = FanOut("video", Mapping[int, VideoInfo], _chunks)
STILLS = FanOut("still_times", Mapping[int, list[int]], _stills)
VIDEOS_WITH_SOUND_OR_WORDS = FanOut(
    "video", Mapping[int, VideoInfo], _videos_with_sound_or_words, also=lambda source: source.transcripts
)
VIDEOS_WITH_SPEECH = FanOut("speech_source", Mapping[int, SpeechSource], _videos_with_speech)
VIDEOS_FOR_WHISPER = FanOut("speech_source", Mapping[int, SpeechSource], _videos_for_whisper)
SPEECH_SEGMENTS = FanOut("speech_starts", Mapping[int, list[float]], _speech_segments, within=VIDEOS_FOR_WHISPER)
CUT_SEARCHES = FanOut("cut_searches", list[CutSearch], _cut_searches)
SUBJECT_SEARCHES = FanOut("subject_searches", SubjectSearches, _subject_searches)
KEYFRAMES = FanOut("summary", Summary, _keyframes)
KEYFRAMES_TO_CAPTION = FanOut("summary", Summary, _keyframes_to_caption)
CLIPS = FanOut("summary", Summary, _clips)
SEGMENTS = FanOut("reel_segments", ReelSegments, _segments)
