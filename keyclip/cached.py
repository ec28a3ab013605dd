"""What the feature cache holds of a video. Each key changes with whatever would change its content."""

import hashlib
from contextlib import suppress
from functools import cache

from pydantic import TypeAdapter

from keyclip.errors import SOUND_ONLY
from keyclip.media.limits import check_size, too_long
from keyclip.media.video_info import VideoInfo
from keyclip.models.identity import model_id
from keyclip.options import Options
from keyclip.pipeline.runner import Context
from keyclip.schemas.features import FEATURE_VERSION, stored_video
from keyclip.schemas.job import Input, JobRecord
from keyclip.schemas.source import Source
from keyclip.schemas.transcript import Speech
from keyclip.settings import Settings

_CAPTIONS = TypeAdapter(dict[int, str])
# Raise these when the same file and options would give other sound, or other words.
_DOWNMIX_VERSION = 2
_TRANSCRIPTION_VERSION = 2


def features_key(source: Source, settings: Settings, audio_track: int | None = None) -> str:
    models = model_id(settings.detector), model_id(settings.embedder), settings.precision
    sound = _DOWNMIX_VERSION, audio_track
    return _key(source, "features.npz", FEATURE_VERSION, list(VideoInfo.model_fields), models, sound)


def transcript_key(source: Source, settings: Settings, options: Options) -> str:
    models = model_id(settings.transcriber), model_id(settings.text_embedder)
    sound = _DOWNMIX_VERSION, options.audio_track
    return _key(source, "transcript.npz", _TRANSCRIPTION_VERSION, models, sound, options.language)


@cache
def captioner_id(settings: Settings) -> str:
    """As it was when first asked, because a worker keeps its model when the folder changes."""
    return model_id(settings.captioner)


def read_captions(context: Context, source: Source, beam_width: int) -> dict[int, str]:
    """Those that any job has had written, by the picture's time in milliseconds."""
    with suppress(FileNotFoundError):
        return _CAPTIONS.validate_json(context.feature_cache.read(_captions_key(source, context.settings, beam_width)))
    return {}


def add_captions(context: Context, source: Source, beam_width: int, captions: dict[int, str]) -> None:
    """Of two workers that add at once, one can lose its part, which is then only written again."""
    known = read_captions(context, source, beam_width) | captions
    context.feature_cache.write(_captions_key(source, context.settings, beam_width), _CAPTIONS.dump_json(known))


def recall(context: Context, one: Input, options: Options) -> Input:
    """The input with its cached features and transcript, if there are any."""
    settings, store, recalled = context.settings, context.feature_cache, one.model_copy()
    with (
        suppress(FileNotFoundError),
        store.open(key := features_key(one.source, settings, options.audio_track)) as file,
    ):
        recalled.video = video = stored_video(file)
        recalled.features_key, recalled.features_cached = key, True
        # It may have been probed under other limits and options.
        check_size(video.width, video.height, settings)
        if video.duration_s > settings.max_duration_s:
            raise too_long(settings)
        if not (video.has_picture or options.transcribe):
            raise SOUND_ONLY.error()
    if options.transcribe and store.has(key := transcript_key(one.source, settings, options)):
        recalled.transcript_key = key
    return recalled


def read_speeches(context: Context, job: JobRecord) -> dict[int, Speech]:
    """By video, for those that have sound, if the job asks for them."""
    keys = {index: one.transcript_key for index, one in enumerate(job.inputs) if job.options.transcribe}
    return {index: Speech.from_bytes(context.read_cached(key)) for index, key in keys.items() if key}


def _captions_key(source: Source, settings: Settings, beam_width: int) -> str:
    return _key(source, "captions.json", captioner_id(settings), settings.precision, beam_width)


def _key(source: Source, name: str, *recipe: object) -> str:
    return f"{source.features_prefix}/{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}-{name}"
