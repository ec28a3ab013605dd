"""The format in which a chunk's words pass from its transcription to the joining of sentences."""

from typing import NamedTuple

from pydantic import BaseModel

from keyclip.media.video_info import Span


class TranscribedWord(NamedTuple):
    start_s: float
    end_s: float
    text: str
    """With the space before it, in a language that has them."""
    language: str


class TranscribedSegment(BaseModel):
    words: list[TranscribedWord] = []
    unclear_s: list[Span] = []
    voiced_s: list[Span] = []
    """Where a voice sounds. These edges are more exact than the words'."""
