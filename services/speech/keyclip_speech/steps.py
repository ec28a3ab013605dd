"""The speech worker's steps: transcribe, sentences and match. Each imports its models' libraries when it first runs."""

import numpy as np

from keyclip.cached import read_speeches, transcript_key
from keyclip.errors import given
from keyclip.media.video_info import SAMPLE_RATE_HZ
from keyclip.pipeline.runner import Context
from keyclip.pipeline.table import Part
from keyclip.pipeline.task import Outcome
from keyclip.schemas.features import stored_objects
from keyclip.schemas.job import JobRecord
from keyclip.schemas.match import Match
from keyclip.schemas.transcript import Speech
from keyclip.settings import Settings
from keyclip_speech.heard_words import Heard
from keyclip_speech.sentence_splitting import join_sentences

# Quiet recordings are raised to full scale, but not so far that hiss becomes a whisper.
_MOST_GAIN = 30


def load(_settings: Settings) -> None:
    """Nothing, so that an unused worker costs next to no memory."""


def transcribe(context: Context, job: JobRecord, part: Part) -> Outcome:
    from keyclip.media.audio_reader import SoundReader
    from keyclip.media.deadline import watched
    from keyclip.media.pcm_writer import ANALYSED
    from keyclip_speech.transcription import transcribe_sound

    one = job.inputs[given(part.video)]
    video = given(one.video)
    start_s, end_s = [*video.speech_starts_s, video.duration_s][part.number : part.number + 2]
    with watched(context, one.source) as file, SoundReader(file, video, ANALYSED) as reader:
        blocks = list(reader.blocks(start_s, max(round((end_s - start_s) * SAMPLE_RATE_HZ), 1)))
    sound = np.concatenate(blocks)[:, 0].astype(np.float32)
    sound /= max(np.abs(sound).max(), 32_768 / _MOST_GAIN)
    heard = transcribe_sound(sound, start_s, job.options.language, context.settings)
    context.feature_cache.write(_heard_key(context, job, part), heard.model_dump_json().encode())
    return Outcome()


def sentences(context: Context, job: JobRecord, _part: Part) -> Outcome:
    from keyclip_speech.sentence_embeddings import load_meanings

    meanings, inputs = load_meanings(context.settings), {}
    for index, one in enumerate(job.inputs):
        if (video := given(one.video)).sound and not one.transcript_key:
            keys = (_heard_key(context, job, Part(index, number)) for number in range(len(video.speech_starts_s)))
            transcript = join_sentences(
                [Heard.model_validate_json(context.read_cached(key)) for key in keys], video.duration_s
            )
            texts = [sentence.text for sentence in transcript.sentences]
            rows = meanings(texts)
            speech = Speech(transcript, rows.astype(np.float16), meanings.substance(texts, rows))
            key = transcript_key(one.source, context.settings, job.options)
            context.feature_cache.write(key, speech.to_bytes())
            inputs[index] = one.model_copy(update={"transcript_key": key})
    return Outcome(inputs=inputs)


def match(context: Context, job: JobRecord, _part: Part) -> Outcome:
    from keyclip_speech.query_matching import find_matches
    from keyclip_speech.sentence_embeddings import load_meanings

    candidates = [
        Match(kind="picture", video=video, index=time_ms, text=job.inputs[video].captions[time_ms])
        for video, time_ms in job.surveyed
    ]
    seen = dict(found for one in job.inputs for found in stored_objects(context.read_cached(one.features_key)))
    candidates += [Match(kind="object", video=0, index=index, text=name) for index, name in seen.items()]
    known, foreign = [], set()
    for video, speech in read_speeches(context, job).items():
        known += list(speech.meanings)
        for index, sentence in enumerate(speech.transcript.sentences):
            candidates.append(Match(kind="sentence", video=video, index=index, text=sentence.text))
            language = sentence.language or speech.transcript.language
            if language != "en" and "multilingual" not in context.settings.text_embedder:
                foreign.add((video, index))
    meanings = load_meanings(context.settings)
    return Outcome(
        matches=find_matches(given(job.options.query), candidates, np.array(known, np.float32), meanings, foreign)
    )


def _heard_key(context: Context, job: JobRecord, part: Part) -> str:
    return f"{transcript_key(job.inputs[given(part.video)].source, context.settings, job.options)}-{part.number}.json"
