"""Turns the command's arguments into jobs to run, each with the folder for its result."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.file_suffixes import SOUND_SUFFIXES, TRANSCRIPT_SUFFIXES, VIDEO_SUFFIXES
from keyclip.local_video_paths import LocalVideo, absolute, checked_music, under_one_root, with_media_root
from keyclip.options import Options, parse_options, without_video
from keyclip.storage.output_folder import OutputFolder
from keyclip.storage.result_replacement import check_room_for_query
from keyclip.transcripts.sidecars import given_transcripts
from keyclip.user_clips_reader import read_clips, read_sentences
from keyclip.video_discovery import walk, without_sidecars
from keyclip_cli.batch.index_csv import indexed_results
from keyclip_cli.batch.recordings import local_recordings

_SUFFIX = ".keyclip"
_MAX_STEM_BYTES = 240
_MAX_QUERY_LETTERS = 40


@dataclass(frozen=True)
class WorkItem:
    """What makes one result."""

    videos: list[LocalVideo]
    options: Options
    folder: OutputFolder

    @property
    def paths(self) -> list[Path]:
        return [video.path for video in self.videos]

    @property
    def names(self) -> list[str]:
        return [video.name for video in self.videos]

    @property
    def only_path(self) -> Path | None:
        """None for a combined result."""
        return self.videos[0].path if len(self.videos) == 1 else None

    def without(self, video: LocalVideo) -> WorkItem:
        gone = next(index for index, other in enumerate(self.videos) if other is video)
        kept = [other for other in self.videos if other is not video]
        return WorkItem(kept, without_video(self.options, gone), self.folder)


@dataclass(frozen=True)
class Worklist:
    items: list[WorkItem]
    index_folder: OutputFolder | None
    """Where index.csv goes, if a folder's videos each get a result."""
    passed_over: Counter[str] = field(default_factory=Counter)


def make_worklist(
    named: Sequence[Path],
    output: Path | None,
    options: Options,
    clips: Path | None,
    sentences: Path | None = None,
    *,
    combine: bool,
) -> Worklist:
    combine = combine or options.preset == "recap"
    passed_over, folders = Counter[str](), [path for path in named if path.is_dir()]
    suffixes = VIDEO_SUFFIXES | (SOUND_SUFFIXES | TRANSCRIPT_SUFFIXES if options.may_follow_speech else frozenset())
    videos: list[LocalVideo] = []
    for path in named:
        # With several arguments, a folder's own name keeps its videos apart from the others'.
        root = path if path in folders and len(named) == 1 else absolute(path).parent
        found = walk(path, suffixes, passed_over) if path in folders else [path]
        videos += [LocalVideo(file, root, is_found=path in folders) for file in found]
    videos = without_sidecars(videos, options, passed_over, combine=combine)
    kept = {*folders, *(video.path for video in videos)}
    named = [path for path in named if path in kept]
    if not videos:
        raise KeyclipError("not_a_video", f"There is no video in {', '.join(map(str, folders))}.")
    if options.music:
        checked_music(Path(options.music))
    recordings = local_recordings(videos)
    if (clips or sentences or options.start_time) and len(recordings) > 1 and not combine:
        flag = "--clips" if clips else "--sentences" if sentences else "--start-time"
        raise KeyclipError("invalid_option", f"{flag} is for one video, or for several with --combine.")
    if sentences:
        options = parse_options(options.model_dump() | {"sentences": read_sentences(sentences, under_one_root(videos))})
    given = given_transcripts([video.path for video in videos], options)
    if clips:
        options = parse_options(options.model_dump() | {"clips": read_clips(clips, under_one_root(videos))})

    ending = f"-{_query_name(options.query)}" if options.query else ""
    own_name = Path(_result_name(absolute(named[0]).name if folders else named[0].stem, ending))
    if combine or (not folders and len(recordings) == 1):
        videos = under_one_root(videos)
        folder = OutputFolder(
            output or (Path(_result_name("combined", ending)) if combine and len(named) > 1 else own_name)
        )
        options = with_media_root(with_transcripts(options, given), videos[0].root)
        return Worklist([WorkItem(videos, options, folder)], None, passed_over)
    shared = Path(_result_name(_query_name(options.query))) if options.query else Path()
    output = output or (own_name if len(named) == 1 else shared)
    items = []
    for parts, place in zip(recordings, _result_places([videos[parts[0]] for parts in recordings]), strict=True):
        own = with_media_root(with_transcripts(options, [given[index] for index in parts]), videos[parts[0]].root)
        items.append(WorkItem([videos[index] for index in parts], own, OutputFolder(output / place)))
    if options.query:
        check_room_for_query(output, [*(item.folder for item in items), *(indexed_results(output) if folders else [])])
    return Worklist(items, OutputFolder(output, "index") if folders else None, passed_over)


def with_transcripts(options: Options, paths: Sequence[str]) -> Options:
    """`paths` has an entry for each video, which is empty where it is given none."""
    if not options.transcript_files:
        return options
    return options.model_copy(update={"transcript": tuple(paths) if any(paths) else ()})


def _result_places(videos: Sequence[LocalVideo]) -> list[Path]:
    """NAME.keyclip under each video's relative path. Where names repeat they keep their suffix, or get a number."""
    stems = Counter(Path(video.name).with_suffix("").as_posix().casefold() for video in videos if video.name != ".")
    places, taken = [], Counter[str]()
    for video in videos:
        path = Path(video.name if video.name != "." else "video")
        name = path.stem if stems[path.with_suffix("").as_posix().casefold()] == 1 else path.name
        place = path.with_name(_result_name(name))
        taken[key := place.as_posix().casefold()] += 1
        places.append(place if taken[key] == 1 else place.with_stem(f"{place.stem} ({taken[key]})"))
    return places


def _result_name(stem: str, ending: str = "") -> str:
    return os.fsencode(stem)[: _MAX_STEM_BYTES - len(ending.encode())].decode(errors="ignore") + ending + _SUFFIX


def _query_name(query: str) -> str:
    """`query-red-car`. Where its words do not spell the whole query, a hash keeps it apart from others."""
    words = re.findall(r"\w+", query.lower()[:_MAX_QUERY_LETTERS])
    if " ".join(words) != query.lower():
        words.append(hashlib.sha256(query.encode()).hexdigest()[:6])
    return "-".join(["query", *words])
