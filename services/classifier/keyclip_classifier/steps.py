"""The classifier worker's steps: survey, select and drop."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

import cv2

from keyclip.cached import read_speeches
from keyclip.errors import given
from keyclip.media.deadline import watched
from keyclip.media.frame_reader import FrameReader
from keyclip.pipeline.runner import Context
from keyclip.pipeline.table import Part
from keyclip.pipeline.task import Outcome
from keyclip.schemas.features import Features
from keyclip.schemas.job import JobRecord
from keyclip.schemas.picture import Picture
from keyclip.schemas.transcript import Speech
from keyclip.settings import Settings, usable_cores
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.sampled_frames import sample_frames
from keyclip_classifier.scoring.scorer import load_scorer, score_videos
from keyclip_classifier.summary_builder import build_summary

_JPEG_QUALITY = 90


def load(settings: Settings) -> None:
    load_scorer(settings)


def survey(context: Context, job: JobRecord, _part: Part) -> Outcome:
    frames = sample_frames(_scored_inputs(context, job, {}))
    _cache_pictures(context, job, [frame for frame in frames if frame.time_ms not in job.inputs[frame.video].captions])
    return Outcome(surveyed=frames)


def select(context: Context, job: JobRecord, _part: Part) -> Outcome:
    started_s = time.monotonic()
    videos = _scored_inputs(context, job, read_speeches(context, job))
    scored_s = time.monotonic()
    summary = build_summary(videos, job.options, job.surveyed, job.matches, job.corrections)
    return Outcome(
        summary=summary, timings_s={"classify": scored_s - started_s, "cluster": time.monotonic() - scored_s}
    )


def drop(context: Context, job: JobRecord, _part: Part) -> Outcome:
    clips = given(job.summary).clips
    pictures = {clip.keyframe.path: Picture(clip.video, clip.keyframe.time_ms) for clip in clips if clip.keyframe}
    _cache_pictures(context, job, pictures.values())
    for path, (video, time_ms) in pictures.items():
        context.blobs.write(job.file_key(path), context.read_cached(job.inputs[video].source.picture_key(time_ms)))
    return Outcome()


def _scored_inputs(context: Context, job: JobRecord, speeches: Mapping[int, Speech]) -> list[InputVideo]:
    features = [Features.from_bytes(context.read_cached(video.features_key)) for video in job.inputs]
    scored = score_videos(features, load_scorer(context.settings))
    return [
        InputVideo(video.source.name, video.source.content, scored[index], speeches.get(index))
        for index, video in enumerate(job.inputs)
    ]


def _cache_pictures(context: Context, job: JobRecord, pictures: Iterable[Picture]) -> None:
    missing_ms = defaultdict(list)
    for video, time_ms in sorted(set(pictures)):
        if not context.feature_cache.has(job.inputs[video].source.picture_key(time_ms)):
            missing_ms[video].append(time_ms)
    for video, times_ms in missing_ms.items():
        job_input = job.inputs[video]
        with watched(context, job_input.source) as file:
            decoded = FrameReader(file, given(job_input.video), usable_cores()).pictures([at / 1000 for at in times_ms])
            for time_ms, rgb in zip(times_ms, decoded, strict=True):
                _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
                context.feature_cache.write(job_input.source.picture_key(time_ms), jpeg.tobytes())
