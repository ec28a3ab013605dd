"""The classifier worker's steps: select, and publish."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

from keyclip.features import Features
from keyclip.job import JobRecord, Outcome
from keyclip.settings import Settings, usable_cores
from keyclip.steps import Context, given
from keyclip.subtitles import subtitles
from keyclip.summary import SUBTITLE_FILES, SUMMARY_FILE, Clip, SummarisedVideo, Summary, join_captions
from keyclip.video.frames import FrameReader
from keyclip.video.packets import watched
from keyclip_classifier.keyframes import choose_keyframe, clip_seconds
from keyclip_classifier.reasons import reason
from keyclip_classifier.scoring import load_scorer, score
from keyclip_classifier.selection import select_clips

_JPEG_QUALITY = 90


def load(settings: Settings) -> None:
    load_scorer(settings)


def select(context: Context, job: JobRecord, _index: int) -> Outcome:
    timings_s: dict[str, float] = {}
    with _timed(timings_s, "classify"):
        features = Features.from_bytes(context.feature_cache.read(given(job.features_key)))
        scored = score(features, load_scorer(context.settings))
    with _timed(timings_s, "cluster"):
        selection = select_clips(scored, job.options)
        clips = [
            Clip(
                start_s=span[0],
                end_s=span[1],
                score=round(float(scored.scores[clip_seconds(span)].mean()), 4),
                reason=reason(scored, span),
                keyframe=choose_keyframe(scored, span, index),
            )
            for index, span in enumerate(selection.spans)
        ]
    video = features.video
    with _timed(timings_s, "drop"), watched(lambda: context.open_video(job), context.settings) as file:
        pictures = FrameReader(file, video, usable_cores()).pictures([clip.keyframe.time_s for clip in clips])
        for clip, rgb in zip(clips, pictures, strict=True):
            _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
            context.blobs.write(job.file_key(clip.keyframe.path), jpeg.tobytes())
    summarised = SummarisedVideo(
        name=job.source.name,
        duration_s=video.duration_s,
        width=video.width,
        height=video.height,
        scores=scored.scores.round(4).tolist(),
    )
    summary = Summary(videos=[summarised], clips=clips, warnings=[*video.warnings, *selection.warnings])
    return Outcome(summary=summary, timings_s=timings_s)


def publish(context: Context, job: JobRecord, _index: int) -> Outcome:
    summary = given(job.summary).model_copy()
    summary.text = join_captions(clip.caption for clip in summary.clips)
    summary.timings_s = {stage: round(time_s, 3) for stage, time_s in job.timings_s.items()}
    for kind, name in SUBTITLE_FILES.items():
        if name in summary.files():
            context.blobs.write(job.file_key(name), subtitles(summary.clips, kind))
    context.blobs.write(job.file_key(SUMMARY_FILE), summary.model_dump_json(indent=1).encode())
    return Outcome(summary=summary)


@contextmanager
def _timed(timings_s: dict[str, float], stage: str) -> Iterator[None]:
    started_s = time.monotonic()
    yield
    timings_s[stage] = time.monotonic() - started_s
