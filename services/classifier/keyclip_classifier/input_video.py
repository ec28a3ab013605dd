"""One of the videos that a summary is made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.speech_source import SpeechSource
from keyclip.schemas.transcript import Speech
from keyclip_classifier.scoring.scorer import ScoredVideo


@dataclass(frozen=True)
class InputVideo:
    name: str
    content_id: str
    """The same for two copies of a file."""
    scored: ScoredVideo
    speech: Speech | None = None
    """None unless its speech is followed."""
    text_frames: Sequence[TextFrame] = ()
    speech_source: SpeechSource | None = None


def first_copies(videos: Sequence[InputVideo]) -> list[int]:
    """For each video, the index of the first that is the same file. That is its own, unless it repeats another."""
    first: dict[str, int] = {}
    return [first.setdefault(video.content_id, index) for index, video in enumerate(videos)]


def distinct_videos(videos: Sequence[InputVideo]) -> dict[int, ScoredVideo]:
    """By their indexes, without the second copy of any file."""
    return {index: videos[index].scored for index in first_copies(videos)}
