"""Finds the videos in a folder, and counts what it passes over."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from keyclip.file_suffixes import SIDECAR_SUFFIXES, SOUND_SUFFIXES, TRANSCRIPT_SUFFIXES, VIDEO_SUFFIXES
from keyclip.local_video_paths import LocalVideo, absolute
from keyclip.options import Options
from keyclip.storage.output_folder import MANIFEST_PREFIX, OutputFolder
from keyclip.transcripts.pairing import recording_name, sidecar_tags
from keyclip.transcripts.sidecars import may_hold_speech

NOT_VIDEOS = "not videos"
# Where operating systems and network drives keep deleted files and previews.
_HIDDEN_NAMES = ("$recycle.bin", "system volume information", "__macosx", "@eadir", "#recycle")


def walk(
    folder: Path, suffixes: frozenset[str], passed_over: Counter[str], left_out: Path | None = None
) -> Iterator[Path]:
    """In the order in which people count: clip2 before clip10. A folder that cannot be read is yielded itself."""
    seen = {left_out.resolve()} if left_out else set()
    own: set[Path] = set()

    def inside(parent: Path) -> Iterator[Path]:
        try:
            seen.add(parent.resolve())
            own.update(
                parent / name for name in [*OutputFolder(parent).written, *OutputFolder(parent, "index").written]
            )
            entries = sorted(parent.iterdir(), key=_counting_order)
        except OSError:
            yield parent
            return
        for path in entries:
            if path in own or path.name.startswith(MANIFEST_PREFIX):
                passed_over["Keyclip's own"] += 1
            elif path.name.startswith(".") or path.name.lower() in _HIDDEN_NAMES:
                passed_over["hidden"] += 1
            elif path.is_dir():
                yield from () if path.resolve() in seen else inside(path)
            elif path.suffix.lower() in suffixes:
                yield path
            else:
                passed_over["sidecars" if path.suffix.lower() in SIDECAR_SUFFIXES else NOT_VIDEOS] += 1

    return inside(folder)


def without_sidecars(
    inputs: Sequence[LocalVideo], options: Options, passed_over: Counter[str], *, combine: bool
) -> list[LocalVideo]:
    """A recording's transcript is no second input, and nor is a copy of its sound beside it, or the music."""
    recordings = [each for each in inputs if each.path.suffix.lower() not in TRANSCRIPT_SUFFIXES]
    names_by_folder = defaultdict[Path, list[str]](list)
    for recording in recordings:
        names_by_folder[absolute(recording.path).parent].append(recording.path.name)
    with_picture = {_recording(each.path) for each in recordings if each.path.suffix.lower() in VIDEO_SUFFIXES}
    given, seen = {absolute(Path(path)) for path in options.transcript_files if path}, set()

    def is_sidecar(candidate: LocalVideo) -> bool:
        path = absolute(candidate.path)
        if candidate.is_found and options.music and path == absolute(Path(options.music)):
            return True
        if path.suffix.lower() in SOUND_SUFFIXES:
            return candidate.is_found and not options.transcribe and _recording(path) in with_picture
        if path.suffix.lower() not in TRANSCRIPT_SUFFIXES:
            return False
        if any(sidecar_tags(name, path.name) is not None for name in names_by_folder[path.parent]):
            return True
        if not candidate.is_found:
            return False
        is_repeat = _recording(path) in seen  # The same words as .srt and as .vtt.
        seen.add(_recording(path))
        return is_repeat or path in given or (combine and bool(recordings)) or not may_hold_speech(path)

    kept = [candidate for candidate in inputs if not is_sidecar(candidate)]
    if len(kept) < len(inputs):
        passed_over["sidecars"] += len(inputs) - len(kept)
    return kept


def _recording(path: Path) -> tuple[Path, str]:
    return absolute(path).parent, recording_name(path.name)


def _counting_order(path: Path) -> tuple[list[str], str]:
    return [
        part.zfill(20) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", path.name)
    ], path.name
