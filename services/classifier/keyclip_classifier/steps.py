"""The classifier worker's steps: survey, select and drop."""

import time
from collections import defaultdict
from collections.abc import Iterable

import cv2

from keyclip.cached import read_speeches
from keyclip.errors import SOUND_ONLY
from keyclip.features import Features
from keyclip.job import JobRecord, Outcome, Picture
from keyclip.phases import Part
from keyclip.settings import Settings, usable_cores
from keyclip.steps import Context, given
from keyclip.video.frames import FrameReader
from keyclip.video.watching import watched
from keyclip_classifier.choosing import choose
from keyclip_classifier.scoring import Scored, load_scorer
from keyclip_classifier.sequence import VideoSequence
from keyclip_classifier.summarising import summarise
from keyclip_classifier.survey import survey_seconds
from keyclip_classifier.talk import Talk

_JPEG_QUALITY = 90


def load(settings: Settings) -> None:
    load_scorer(settings)


def survey(context: Context, job: JobRecord, _part: Part) -> Outcome:
    sequence, scored = _scored(context, job)
    pictures = []
    for second in survey_seconds(scored):
        video = sequence.video_at(second)
        picture_s = sequence.videos[video].picture_s.take(second - sequence.starts_s[video], mode="clip")
        pictures.append(Picture(video, round(float(picture_s) * 1000)))
    _cache_pictures(context, job, [one for one in pictures if one.time_ms not in job.inputs[one.video].captions])
    return Outcome(surveyed=pictures)


def select(context: Context, job: JobRecord, _part: Part) -> Outcome:
    started_s = time.monotonic()
    sequence, scored = _scored(context, job)
    scored_s = time.monotonic()
    speeches = read_speeches(context, job)
    summary = summarise(
        job, sequence, choose(job, sequence, scored, Talk.of(sequence, speeches, job.options)), speeches
    )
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


def _scored(context: Context, job: JobRecord) -> tuple[VideoSequence, Scored]:
    videos = [Features.from_bytes(context.read_cached(one.features_key)) for one in job.inputs]
    if not job.options.transcribe and not all(features.video.has_picture for features in videos):
        raise SOUND_ONLY.error()
    sequence = VideoSequence(videos, [one.source.content for one in job.inputs], job.options)
    return sequence, sequence.scored(load_scorer(context.settings))


def _cache_pictures(context: Context, job: JobRecord, pictures: Iterable[Picture]) -> None:
    missing_ms = defaultdict(list)
    for video, time_ms in sorted(set(pictures)):
        if not context.feature_cache.has(job.inputs[video].source.picture_key(time_ms)):
            missing_ms[video].append(time_ms)
    for video, times_ms in missing_ms.items():
        one = job.inputs[video]
        with watched(context, one.source) as file:
            decoded = FrameReader(file, given(one.video), usable_cores()).pictures([at / 1000 for at in times_ms])
            for time_ms, rgb in zip(times_ms, decoded, strict=True):
                _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
                context.feature_cache.write(one.source.picture_key(time_ms), jpeg.tobytes())
