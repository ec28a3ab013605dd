"""The feature worker's steps: probe, chunk and join."""

from keyclip.arrays import load_arrays, pack_arrays
from keyclip.cached import features_key, recall
from keyclip.errors import given
from keyclip.media.deadline import watched
from keyclip.media.frame_reader import FrameReader
from keyclip.media.probe import probe as probe_video
from keyclip.pipeline.runner import Context
from keyclip.pipeline.table import Part
from keyclip.pipeline.task import Outcome
from keyclip.schemas.job import JobRecord
from keyclip.settings import Settings, usable_cores
from keyclip_features.audio import measure_sound, short_term_module
from keyclip_features.chunk_join import join_chunks
from keyclip_features.faces import cascade
from keyclip_features.visual import load_models, measure_picture

# Enough to keep the decoder busy through a run of the detector. A short chunk has little to gain.
_READ_AHEAD_S, _READ_AHEAD_FROM_S = 5, 20


def load(settings: Settings) -> None:
    load_models(settings)
    short_term_module()
    cascade()


def probe(context: Context, job: JobRecord, part: Part) -> Outcome:
    index = given(part.video)
    one = recall(context, job.inputs[index], job.options)
    if not one.features_cached:
        with context.blobs.create(_sound_key(job, index)) as pcm, watched(context, one.source) as file:
            one.video = probe_video(
                file, pcm, sound_will_do=job.options.transcribe, audio_track=job.options.audio_track
            )
    return Outcome(inputs={index: one})


def chunk(context: Context, job: JobRecord, part: Part) -> Outcome:
    one, models = job.inputs[given(part.video)], load_models(context.settings)
    video = given(one.video)
    seconds = video.chunk(part.number)
    # With no keyframe to split at, threads are the only way to use the other cores.
    threads = usable_cores() if len(seconds) > 0.6 * job.duration_s else 1
    ahead_s = _READ_AHEAD_S if threads > 1 and len(seconds) >= _READ_AHEAD_FROM_S else 0
    with watched(context, one.source) as file:
        arrays = measure_picture(FrameReader(file, video, threads), video, seconds, models, ahead_s)
    with context.blobs.open(_sound_key(job, given(part.video))) as pcm:
        arrays |= measure_sound(pcm, video.sound, seconds)
    context.handoff.write(_chunk_key(job, part), pack_arrays(arrays))
    return Outcome()


def join(context: Context, job: JobRecord, part: Part) -> Outcome:
    index, settings = given(part.video), context.settings
    one = job.inputs[index]
    video, key = given(one.video), features_key(one.source, settings, job.options.audio_track)
    parts = (Part(index, number) for number in range(len(video.chunk_starts_s)))
    chunks = (load_arrays(context.handoff.read(_chunk_key(job, part))) for part in parts)
    features = join_chunks(chunks, video, settings.embedder, load_models(settings).detector.names)
    context.feature_cache.write(key, features.to_bytes())
    return Outcome(inputs={index: one.model_copy(update={"video": features.video, "features_key": key})})


def _sound_key(job: JobRecord, video: int) -> str:
    return f"{job.scratch_key}/sound-{video}.pcm"


def _chunk_key(job: JobRecord, part: Part) -> str:
    return f"{job.scratch_key}/chunk-{part.video}-{part.number}"
