"""The speech worker's step that splits Whisper's words into sentences."""

from collections.abc import Mapping

import numpy as np

from keyclip.media.video_info import VideoInfo
from keyclip.schemas.transcript import Speech
from keyclip_speech.informativeness import rate_informativeness
from keyclip_speech.sentence_embeddings import SentenceEncoder
from keyclip_speech.sentence_splitting import join_sentences
from keyclip_speech.transcribed_words import TranscribedSegment


def split_sentences(
    video: VideoInfo, words: Mapping[int, TranscribedSegment], *, text_embedder: SentenceEncoder
) -> Speech:
    transcript = join_sentences(list(words.values()), video.duration_s)
    texts = [sentence.text for sentence in transcript.sentences]
    embeddings = text_embedder(texts)
    informativeness = rate_informativeness(texts, embeddings, text_embedder)
    return Speech(transcript, embeddings.astype(np.float16), informativeness)
