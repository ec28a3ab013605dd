"""The step that transcribes a segment of audio. It stands apart, so that a query need not import Whisper."""

import numpy as np

from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import ANALYSED
from keyclip.media.deadline import OpenVideo
from keyclip.media.video_info import SAMPLE_RATE_HZ, VideoInfo
from keyclip.options import Options
from keyclip_speech.transcribed_words import TranscribedSegment
from keyclip_speech.transcription import transcribe_audio
from keyclip_speech.whisper import Whisper

# Quiet recordings are raised to full scale, but not so far that hiss becomes a whisper.
_MOST_GAIN = 30
_FULL_SCALE = 32_768


def transcribe(
    open_video: OpenVideo, video: VideoInfo, starts_s: list[float], *, item: int, options: Options, transcriber: Whisper
) -> TranscribedSegment:
    start_s, end_s = [*starts_s, video.duration_s][item : item + 2]
    with open_video() as file, AudioReader(file, video, ANALYSED) as reader:
        blocks = list(reader.blocks(start_s, max(round((end_s - start_s) * SAMPLE_RATE_HZ), 1)))
    audio = np.concatenate(blocks)[:, 0].astype(np.float32)
    audio /= max(np.abs(audio).max(), _FULL_SCALE / _MOST_GAIN)
    return transcribe_audio(audio, start_s, options.language, transcriber)
