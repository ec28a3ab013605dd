"""The feature worker's steps: probe, chunk and join."""

import hashlib
from contextlib import suppress

from keyclip.arrays import load_arrays, pack_arrays
from keyclip.features import FEATURE_VERSION, Features
from keyclip.hub import model_id
from keyclip.job import JobRecord, Outcome
from keyclip.settings import Settings, usable_cores
from keyclip.steps import Context, given
from keyclip.video.frames import FrameReader
from keyclip.video.packets import watched
from keyclip.video.probe import probe as probe_video
from keyclip.video.streams import check_limits
from keyclip_features.audio import measure_sound, short_term_module
from keyclip_features.faces import cascade
from keyclip_features.join import join_chunks
from keyclip_features.visual import load_models, measure_picture


def load(settings: Settings) -> None:
    load_models(settings)
    short_term_module()
    cascade()


def probe(context: Context, job: JobRecord, _index: int) -> Outcome:
    key = _features_key(job, context.settings)
    with suppress(FileNotFoundError):
        video = Features.from_bytes(context.feature_cache.read(key)).video
        check_limits(video, context.settings)
        return Outcome(video=video, features_key=key, features_cached=True)
    with (
        context.blobs.create(_sound_key(job)) as pcm,
        watched(lambda: context.open_video(job), context.settings) as file,
    ):
        video = probe_video(file, pcm)
    return Outcome(video=video, features_key=key)


def chunk(context: Context, job: JobRecord, index: int) -> Outcome:
    video, models = given(job.video), load_models(context.settings)
    seconds = video.chunk(index)
    # With no keyframe to split at, decoder threads are the only way to use the other cores.
    threads = usable_cores() if len(seconds) > 0.6 * video.seconds else 1
    with watched(lambda: context.open_video(job), context.settings) as file:
        arrays = measure_picture(FrameReader(file, video, threads), video, seconds, models)
    with context.blobs.open(_sound_key(job)) as pcm:
        arrays |= measure_sound(pcm, video.sound, seconds)
    context.handoff.write(_chunk_key(job, index), pack_arrays(arrays))
    return Outcome()


def join(context: Context, job: JobRecord, _index: int) -> Outcome:
    video = given(job.video)
    chunks = (load_arrays(context.handoff.read(_chunk_key(job, index))) for index in range(len(video.chunk_starts_s)))
    features = join_chunks(chunks, video, context.settings.embedder)
    context.feature_cache.write(given(job.features_key), features.to_bytes())
    return Outcome()


def _features_key(job: JobRecord, settings: Settings) -> str:
    recipe = [FEATURE_VERSION, model_id(settings.detector), model_id(settings.embedder), settings.precision]
    return f"{job.source.features_prefix}/{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}.npz"


def _sound_key(job: JobRecord) -> str:
    return f"{job.scratch_key}/sound.pcm"


def _chunk_key(job: JobRecord, index: int) -> str:
    return f"{job.scratch_key}/chunk-{index}"
