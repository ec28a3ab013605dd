"""The speech worker's steps that need no Whisper: splitting words into sentences, and matching a query."""

from collections.abc import Mapping

import numpy as np

from keyclip.errors import given
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.schemas.features import Features
from keyclip.schemas.match import Match
from keyclip.schemas.picture import Caption, Picture
from keyclip.schemas.transcript import Speech
from keyclip_speech.informativeness import rate_informativeness
from keyclip_speech.query_matching import find_matches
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


def match(
    features: Mapping[int, Features],
    captions: Mapping[Picture, Caption],
    speeches: Mapping[int, Speech],
    *,
    options: Options,
    text_embedder: SentenceEncoder,
) -> list[Match]:
    candidates = [
        Match(kind="picture", video=video, index=time_ms, text=caption.text)
        for (video, time_ms), caption in captions.items()
    ]
    seen = {
        int(kind): str(measured.object_names[kind])
        for measured in features.values()
        for kind in np.flatnonzero(measured.objects.any(axis=0))
    }
    candidates += [Match(kind="object", video=0, index=kind, text=name) for kind, name in seen.items()]
    embeddings, foreign = [], set()
    for video, speech in speeches.items():
        embeddings += list(speech.embeddings)
        for index, sentence in enumerate(speech.transcript.sentences):
            candidates.append(Match(kind="sentence", video=video, index=index, text=sentence.text))
            if (sentence.language or speech.transcript.language) != "en" and not text_embedder.is_multilingual:
                foreign.add((video, index))
    return find_matches(given(options.query), candidates, np.array(embeddings, np.float32), text_embedder, foreign)
