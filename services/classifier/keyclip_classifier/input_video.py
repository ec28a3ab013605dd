"""One of the videos that a summary is made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from keyclip.cameras.recording_times import RecordingTime, recording_times
from keyclip.cameras.split_recordings import RecordedFile, recordings_of
from keyclip.options import Options
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.speech_source import SpeechSource
from keyclip.schemas.transcript import Speech
from keyclip_classifier.cameras.sightings import Sightings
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
    sightings: Sightings | None = None
    """None unless clips are events."""
    folder: str = ""

    @property
    def path(self) -> str:
        return str(PurePosixPath(self.folder, self.name))


def times_of(videos: Sequence[InputVideo], options: Options) -> list[RecordingTime]:
    return recording_times([video.path for video in videos], [video.scored.features.video for video in videos], options)


def recordings_among(videos: Sequence[InputVideo], indexes: Iterable[int]) -> list[list[int]]:
    """The indexes of each recording's parts, of which most have one."""
    kept = list(indexes)
    infos = (videos[index].scored.features.video for index in kept)
    files = [
        RecordedFile(videos[index].path, info.recorded_at, info.duration_s)
        for index, info in zip(kept, infos, strict=True)
    ]
    return [[kept[number] for number in parts] for parts in recordings_of(files)]


def first_copies(videos: Sequence[InputVideo]) -> list[int]:
    """For each video, the index of the first that is the same file. That is its own, unless it repeats another."""
    first: dict[str, int] = {}
    return [first.setdefault(video.content_id, index) for index, video in enumerate(videos)]


def distinct_videos(videos: Sequence[InputVideo]) -> dict[int, ScoredVideo]:
    """By their indexes, without the second copy of any file."""
    return {index: videos[index].scored for index in first_copies(videos)}
