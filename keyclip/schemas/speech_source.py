"""Where a video's words are to come from."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from keyclip.schemas.source import TranscriptFile


class SpeechSource(BaseModel):
    kind: Literal["none", "whisper", "transcript", "silence"]
    """`none`: speech is not followed. `silence`: it was asked for, but there is no voice to transcribe."""
    warnings: list[str] = []


class TranscriptContent(NamedTuple):
    """What a step gets for each of a video's `transcript_files`."""

    file: TranscriptFile
    content: bytes
