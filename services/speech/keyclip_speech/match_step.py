"""The step that searches a job's own videos for its query."""

from collections.abc import Mapping

from keyclip.errors import given
from keyclip.media.video_info import VideoInfo
from keyclip.models.text_encoder import TextEncoder
from keyclip.options import Options
from keyclip.retrieval.entries import entries_of
from keyclip.retrieval.query import encode_query
from keyclip.retrieval.ranking import score_entries
from keyclip.schemas.features import Features
from keyclip.schemas.match import Match
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.transcript import Speech
from keyclip_speech.sentence_embeddings import SentenceEncoder


def match(
    videos: Mapping[int, VideoInfo],
    features: Mapping[int, Features],
    speeches: Mapping[int, Speech],
    text_frames: Mapping[int, list[TextFrame]],
    *,
    options: Options,
    text_encoder: TextEncoder,
    text_embedder: SentenceEncoder,
) -> list[Match]:
    searched_s = sum(video.duration_s for video in videos.values())
    query, matches = encode_query(given(options.query), text_encoder, text_embedder, searched_s), []
    for video, measured in features.items():
        for scored in score_entries(
            query, entries_of(measured, speeches.get(video), text_frames[video], text_embedder)
        ):
            kind, start_s, end_s, text, *_ = scored.entry
            matches.append(Match(kind=kind, video=video, start_s=start_s, end_s=end_s, score=scored.score, text=text))
    return matches
