"""The speech worker's step that gives a video's sentences, as all later steps read them."""

from collections.abc import Mapping

from keyclip.media.video_info import VideoInfo
from keyclip.schemas.transcript import Speech, Transcript
from keyclip.transcripts.sentence_edits import SentenceEdit
from keyclip_speech.informativeness import speech_of
from keyclip_speech.sentence_correction import corrected
from keyclip_speech.sentence_embeddings import SentenceEncoder
from keyclip_speech.sentence_splitting import join_sentences
from keyclip_speech.transcribed_words import TranscribedSegment


def split_sentences(
    video: VideoInfo,
    given: Transcript,
    words: Mapping[int, TranscribedSegment],
    edits: list[SentenceEdit],
    *,
    text_embedder: SentenceEncoder,
) -> Speech:
    """The words are Whisper's, or else those that existed already. The user's corrections go over either."""
    heard = join_sentences(list(words.values()), video.duration_s) if words else given
    return speech_of(corrected(heard, edits, video.duration_s), text_embedder)
