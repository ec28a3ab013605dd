"""Tells by their names which transcript belongs to which video."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath

from keyclip.errors import KeyclipError
from keyclip.file_suffixes import TRANSCRIPT_SUFFIXES
from keyclip.language_codes import LANGUAGE_CODES

# Zoom adds the view and its size to a video's name, and not to its transcript's.
_ZOOM_VIEW = re.compile(r"(_(gallery|avo|gvo|as))?_\d{3,4}x\d{3,4}$")
_KINDS = "transcript|transcription|captions?|subtitles?|subs|cc|sdh|auto|orig|default|forced|english"
_TAGS = re.compile(rf"(?:[._ -]+(?:{_KINDS}|(?:{'|'.join(LANGUAGE_CODES)})(?:-[a-z]{{2,4}})?)|\.[a-z]{{3}}){{0,4}}")


def recording_name(file_name: str) -> str:
    """What the files of one recording have in common."""
    return _bases(file_name)[-1]


def sidecar_tags(video_name: str, transcript_name: str) -> list[str] | None:
    """What a transcript's name adds to its video's, as `en` in talk.en.srt. None if it is not named after the video."""
    bases, folded = _bases(video_name), transcript_name.casefold()
    stem, suffix = folded[:-4], folded[-4:]
    if stem.startswith(bases[-1]) and suffix in TRANSCRIPT_SUFFIXES and bases[0][-4:] not in TRANSCRIPT_SUFFIXES:
        for base in bases:
            if stem.startswith(base) and _TAGS.fullmatch(added := stem.removeprefix(base)):
                return re.findall("[a-z]+", added)
    return None


@lru_cache(maxsize=10_000)
def _bases(file_name: str) -> tuple[str, str, str]:
    """What a sidecar's name can begin with, the longest first."""
    path = PurePath(file_name.casefold())
    return path.name, path.stem, _ZOOM_VIEW.sub("", path.stem)


def pair_transcripts(video_names: Sequence[str], transcript_names: Sequence[str]) -> list[int | None]:
    """For each video, the index of its transcript: by their names, or else in order. An empty name keeps a place."""
    if all(transcript_names):
        owners = [_only_owner(video_names, PurePath(name).name) for name in transcript_names]
        if None not in owners and len(set(owners)) == len(owners):
            by_owner = {owner: index for index, owner in enumerate(owners)}
            return [by_owner.get(video) for video in range(len(video_names))]
    if len(transcript_names) == len(video_names):
        return [index if name else None for index, name in enumerate(transcript_names)]
    raise KeyclipError(
        "invalid_option",
        f"transcript: {len(transcript_names)} given for {len(video_names)} video(s). Give one for each video, in "
        "their order, or name each after its video, as talk.vtt for talk.mp4.",
    )


def _only_owner(video_names: Sequence[str], transcript_name: str) -> int | None:
    owners = [index for index, name in enumerate(video_names) if sidecar_tags(name, transcript_name) is not None]
    return owners[0] if len(owners) == 1 else None
