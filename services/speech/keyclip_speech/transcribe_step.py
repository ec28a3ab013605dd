"""The step that transcribes a segment of audio. It stands apart, so that a query need not import Whisper."""

from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import ANALYSED
from keyclip.media.deadline import OpenVideo
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.schemas.on_screen_text import TextFrame
from keyclip_speech.transcribed_words import TranscribedSegment
from keyclip_speech.transcription import transcribe_audio
from keyclip_speech.vocabulary import expected_words
from keyclip_speech.voice_sampling import read_audio
from keyclip_speech.whisper import Whisper


def transcribe(
    open_video: OpenVideo,
    video: VideoInfo,
    starts_s: list[float],
    text_frames: list[TextFrame],
    *,
    item: int,
    options: Options,
    transcriber: Whisper,
) -> TranscribedSegment:
    start_s, end_s = [*starts_s, video.duration_s][item : item + 2]
    with open_video() as file, AudioReader(file, video, ANALYSED) as reader:
        audio = read_audio(reader, (start_s, end_s))
    expected = expected_words(options.vocabulary, text_frames, (start_s, end_s), options.language)
    return transcribe_audio(audio, start_s, options.language, transcriber.expecting(expected))
