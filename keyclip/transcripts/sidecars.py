"""Finds the transcripts of videos on this machine: the one that the user gave, or else those that lie beside each."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from keyclip.errors import KeyclipError
from keyclip.file_suffixes import TRANSCRIPT_SUFFIXES, VIDEO_SUFFIXES
from keyclip.options import Options
from keyclip.storage.output_folder import OutputFolder
from keyclip.transcripts.cues import MOST_TRANSCRIPT_BYTES, check_transcript_size, read_cues
from keyclip.transcripts.pairing import pair_transcripts, sidecar_tags
from keyclip.transcripts.telemetry import is_telemetry

MOST_SIDECARS = 4
"""Of one video."""
_HEAD_BYTES = 16_384


class TranscriptPath(NamedTuple):
    path: Path
    is_found: bool


def transcript_paths(videos: Sequence[Path], options: Options) -> list[list[TranscriptPath]]:
    """Each video's. A given file that is missing is refused here, before any work."""
    found = []
    for video, given in zip(videos, given_transcripts(videos, options), strict=True):
        if given:
            _check(Path(given))
            found.append([TranscriptPath(Path(given), is_found=False)])
        else:
            beside = sidecars_of(video, options.language) if options.looks_for_transcripts else []
            found.append([TranscriptPath(path, is_found=True) for path in beside])
    return found


def given_transcripts(videos: Sequence[Path], options: Options) -> list[str]:
    """For each video, the path of the one that the options give it, or an empty string."""
    paths = options.transcript_files
    pairs = pair_transcripts([video.name for video in videos], paths)
    return ["" if index is None else paths[index] for index in pairs]


def sidecars_of(video: Path, language: str | None = None) -> list[Path]:
    """The likeliest first. Keyclip's own subtitles and a drone's telemetry are left out."""
    try:
        names = os.listdir(video.parent)  # noqa: PTH208
    except OSError:
        return []
    tags = {
        name: added
        for name in names
        if name[-4:].lower() in TRANSCRIPT_SUFFIXES and (added := sidecar_tags(video.name, name)) is not None
    }
    if not tags:
        return []
    # talk_de.srt is not talk.mp4's if there is a talk_de.mp4.
    others = {stem for stem, suffix in map(os.path.splitext, names) if suffix.lower() in VIDEO_SUFFIXES} - {video.stem}
    own = OutputFolder(video.parent).written
    kept = [name for name in tags if name not in own and "forced" not in tags[name] and name[:-4] not in others]
    kept.sort(key=lambda name: (_preference(tags[name], language), not name.lower().endswith(".vtt"), name))
    return [path for name in kept if may_hold_speech(path := video.parent / name)][:MOST_SIDECARS]


def may_hold_speech(path: Path) -> bool:
    """For a file that was only found. One that is not understood passes, so that the user is told the cause."""
    try:
        if not path.is_file() or not 0 < path.stat().st_size <= MOST_TRANSCRIPT_BYTES:
            return False
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return False
    with suppress(KeyclipError):
        return not is_telemetry(read_cues(head.rpartition(b"\n")[0]))
    return True


def _preference(tags: list[str], language: str | None) -> int:
    """Zoom's `cc` holds live captions, which are rougher than its `transcript`."""
    best_first = [language in tags, "orig" in tags, "transcript" in tags, not tags, bool({"en", "eng"} & set(tags))]
    return [*best_first, True].index(True)


def _check(path: Path) -> None:
    if not path.is_file():
        raise KeyclipError("file_error", f"transcript: there is no file {path}.")
    check_transcript_size(path.stat().st_size)
