"""What is known of the user's music track."""

from pydantic import BaseModel

from keyclip.errors import KeyclipError
from keyclip.media.video_info import Span, VideoInfo


class Music(BaseModel):
    file: VideoInfo
    span_s: Span
    """The stretch that is played, without the silence at its ends. It repeats under a longer reel."""
    loudness_lufs: float
    beats_s: list[float]
    """From the start of that stretch. Empty for a track without a pulse."""

    @property
    def length_s(self) -> float:
        return self.span_s[1] - self.span_s[0]


def unusable_music(name: str, cause: str) -> KeyclipError:
    return KeyclipError("invalid_option", f"music: {name} {cause}. Give a sound file, such as an MP3, M4A or WAV.")
