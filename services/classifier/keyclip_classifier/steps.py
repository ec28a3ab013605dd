"""The classifier worker's steps: from scores to clips, their keyframes and their captions."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from keyclip.cameras.object_names import objects_phrase
from keyclip.caption_corrections import Correction
from keyclip.errors import given
from keyclip.media.deadline import OpenVideo
from keyclip.media.pictures import decoded_pictures, to_jpeg
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.pipeline.step import Part
from keyclip.schemas.cuts import CutSearch, ExactCuts
from keyclip.schemas.features import Features
from keyclip.schemas.match import Match
from keyclip.schemas.music import Music
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.picture import UNCLEAR_CAPTION, Caption, Picture
from keyclip.schemas.source import Source
from keyclip.schemas.speech_source import SpeechSource
from keyclip.schemas.subjects import Sighting, SubjectSearches
from keyclip.schemas.summary import Summary
from keyclip.schemas.transcript import Speech
from keyclip.settings import usable_cores
from keyclip.storage.result_file_store import ResultFiles
from keyclip_classifier.cameras.sightings import Sightings
from keyclip_classifier.cameras.subject_searches import subject_searches
from keyclip_classifier.cameras.zone_masks import within_zones
from keyclip_classifier.exact_cuts import cut_searches, with_exact_cuts
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.scoring.scorer import ScoredVideo, score_videos
from keyclip_classifier.scoring.trained_model import Model
from keyclip_classifier.selection.select import select_clips
from keyclip_classifier.sentence_scoring.sentence_model import SentenceModel
from keyclip_classifier.summary_builder import build_summary

BLANK_CAPTION = "The picture is blank."


def list_subject_searches(
    features: Mapping[int, Features], *, options: Options, scorer: Model | None
) -> SubjectSearches:
    return [
        (index, search)
        for index, video in enumerate(_scored(features, options, scorer))
        for search in subject_searches(video, is_thorough=bool(options.only))
    ]


def list_cut_searches(
    sources: Mapping[int, Source],
    features: Mapping[int, Features],
    speech_sources: Mapping[int, SpeechSource],
    speeches: Mapping[int, Speech],
    text_frames: Mapping[int, list[TextFrame]],
    matches: list[Match] | None,
    sightings: Mapping[Part, list[Sighting]],
    *,
    options: Options,
    scorer: Model | None,
    sentence_scorer: SentenceModel,
) -> list[CutSearch]:
    """Chooses the clips a first time, to learn where their edges will be."""
    if not any(len(own.unsure_s) for own in features.values()):
        return []
    scored = _scored(features, options, scorer)
    videos = _input_videos(sources, scored, speech_sources, speeches, text_frames, sightings, options)
    clips = select_clips(videos, options, matches or (), sentence_scorer).clips
    return cut_searches((clip.span for clip in clips), [video.features for video in scored])


def select(
    sources: Mapping[int, Source],
    features: Mapping[int, Features],
    speech_sources: Mapping[int, SpeechSource],
    speeches: Mapping[int, Speech],
    text_frames: Mapping[int, list[TextFrame]],
    matches: list[Match] | None,
    sightings: Mapping[Part, list[Sighting]],
    exact_cuts: Mapping[Part, ExactCuts],
    music: Music | None,
    corrections: list[Correction],
    *,
    options: Options,
    scorer: Model | None,
    sentence_scorer: SentenceModel,
) -> Summary:
    started_s = time.monotonic()
    scored = _scored(features, options, scorer)
    # After scoring, so that the scores do not depend on where the clips fell.
    for part, exact in exact_cuts.items():
        index = given(part.video)
        scored[index] = replace(scored[index], features=with_exact_cuts(scored[index].features, exact))
    videos = _input_videos(sources, scored, speech_sources, speeches, text_frames, sightings, options)
    scored_s = time.monotonic()
    summary = build_summary(videos, options, matches or (), corrections, sentence_scorer, music)
    summary.timings_s = {"classify": scored_s - started_s, "cluster": time.monotonic() - scored_s}
    return summary


def _scored(features: Mapping[int, Features], options: Options, scorer: Model | None) -> list[ScoredVideo]:
    scored = score_videos([within_zones(own, options) for own in features.values()], scorer)
    if not options.zone:
        return scored
    # A sound comes from no place in the picture, and so by itself is no event in a zone.
    return [replace(video, wanted_seconds=video.heuristics.active | ~video.features.fixed_camera) for video in scored]


def _input_videos(
    sources: Mapping[int, Source],
    scored: Sequence[ScoredVideo],
    speech_sources: Mapping[int, SpeechSource],
    speeches: Mapping[int, Speech],
    text_frames: Mapping[int, list[TextFrame]],
    sightings: Mapping[Part, list[Sighting]],
    options: Options,
) -> list[InputVideo]:
    found = defaultdict[int | None, list[Sighting]](list)
    for part, own in sightings.items():
        found[part.video] += own
    videos = []
    for index, source in sources.items():
        video, speech = scored[index], speeches.get(index)
        seen = Sightings(found[index], video.features, options.only) if options.keeps_events else None
        if seen and options.only:
            video = replace(video, wanted_seconds=seen.wanted_seconds & video.wanted_seconds)
        words = speech, text_frames[index], speech_sources.get(index)
        videos.append(InputVideo(source.name, source.content, video, *words, sightings=seen, folder=source.folder))
    return videos


def decode_pictures(
    open_videos: Mapping[int, OpenVideo], videos: Mapping[int, VideoInfo], *, parts: Sequence[Part]
) -> Iterator[bytes]:
    """As JPEG, at full size."""
    return map(to_jpeg, decoded_pictures(open_videos, videos, parts, usable_cores()))


def publish_keyframes(summary: Summary, jpegs: Mapping[Picture, bytes], *, results: ResultFiles) -> None:
    for clip in summary.clips:
        if clip.keyframe:
            results.write(clip.keyframe.path, jpegs[Picture(clip.video, clip.keyframe.time_ms)])


def add_captions(summary: Summary, captions: Mapping[Picture, Caption], *, options: Options) -> Summary:
    """The user's own stay, and those that they removed stay away."""
    blank = Caption(text=BLANK_CAPTION, beam_width=1, greedy_text=BLANK_CAPTION if options.compare_greedy else None)
    for clip in summary.clips:
        keyframe = None if clip.caption_removed else clip.keyframe
        if keyframe and (caption := blank if keyframe.blank else captions.get(Picture(clip.video, keyframe.time_ms))):
            clip.caption = clip.caption or _with_objects(caption.text, clip.objects)
            clip.greedy_caption = caption.greedy_text
    return summary


def _with_objects(caption: str, objects: Mapping[str, int] | None) -> str:
    """The caption model sees the whole picture, in which a distant visitor is easily missed."""
    if not objects:
        return caption
    seen = objects_phrase(objects).capitalize()
    if caption.startswith((f"{seen} ", f"{seen}.")):
        return caption
    return f"{seen}." if caption == UNCLEAR_CAPTION else f"{seen}: {caption[:1].lower()}{caption[1:]}"
