"""Times each kind of job through each interface, on a small input and on a large one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.command_curl_and_client_drivers import (
    Caller,
    ClientCaller,
    CommandCaller,
    CurlCaller,
    EngineCaller,
    Fields,
)
from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.python_api import Engine

PARTS = ("video", "talk", "folder", "combine")
CALLERS = {"command": "Command", "curl": "curl", "client": "Client", "engine": "Engine"}
"""The heading of each one's column."""
_WARM_UP: Fields = {"transcribe": True, "query": "a bird"}  # Loads every model.
_BARE: Fields = {"transcribe": False, "captions": False, "reel": False}
_RECUTS: dict[str, Fields] = {
    "Its reel": {"reel": True},
    "All its exports": {"export": "all"},
    "A re-cut": {"duration": "8%", "captions": False},
    "Its events": {"preset": "events", "captions": False},
    "A vertical reel": {"reel": True, "aspect": "9:16"},
    "A recap of 10 s": {"preset": "recap", "duration": "10", "captions": False, "reel": True},
    "A first query": {"query": "a bird"},
    "A second query": {"query": "a bird outdoors"},
}
_TALK_LENGTHS_S = (20, 600)
_FEW_CLIPS, _DIFFERENT_CLIPS, _CLIP_S = 3, 20, 3


class Inputs(NamedTuple):
    video: Path
    talk: Path
    clips: list[Path]


def run(videos: tuple[Path, Path], talk: Path, many: int, only: set[str], names: set[str], scratch: Path) -> None:
    clips = [scratch / f"clip-{index}.mp4" for index in range(_DIFFERENT_CLIPS)]
    for index, clip in enumerate(clips):
        measurement.ffmpeg("-ss", 11 * index, "-i", videos[1], "-t", _CLIP_S, "-preset", "veryfast", clip)
    talks = [scratch / f"talk-{length_s}.mp4" for length_s in _TALK_LENGTHS_S]
    for length_s, cut in zip(_TALK_LENGTHS_S, talks, strict=True):
        measurement.ffmpeg("-stream_loop", -1, "-i", talk, "-t", length_s, "-c", "copy", cut)

    with ExitStack() as running:
        available: dict[str, Caller] = {"command": CommandCaller(scratch)}
        server_url = None
        if names & {"curl", "client"}:
            server_url = running.enter_context(serving(scratch / "data")).url
            available["curl"] = CurlCaller(server_url)
            available["client"] = ClientCaller(running.enter_context(Client(server_url)))
            available["client"].summarize(talks[0], _WARM_UP)
        if "engine" in names:
            available["engine"] = EngineCaller(running.enter_context(Engine()), scratch)
            # Its cache outlives the run, and a cached video would load no model.
            with measurement.uncached(talks[0], scratch) as fresh_talk:
                available["engine"].summarize(fresh_talk, _WARM_UP)
        callers = {heading: available[name] for name, heading in CALLERS.items() if name in names}
        for video, cut, count in zip(videos, talks, (_FEW_CLIPS, many), strict=True):
            inputs, rows = Inputs(video, cut, (clips * count)[:count]), defaultdict(list)
            for caller in callers.values():
                for title, took_s in _timed(caller, inputs, only, scratch):
                    rows[title].append(took_s)
            print()
            measurement.print_header(f"{video.name} and {count} clips", *(f"{name}, s" for name in callers))
            for title, times_s in rows.items():
                measurement.print_row(title, *times_s)
            if server_url and "command" in names:
                for title, took_s in _timed(CommandCaller(scratch, server_url), inputs, only & {"folder"}, scratch):
                    print(f"\n{title}, by the command with --server: {took_s:.2f} s")
            if "video" in only:
                print(f"D: {measurement.decode_s(video):.2f} s", flush=True)


def _timed(caller: Caller, inputs: Inputs, only: set[str], scratch: Path) -> Iterator[tuple[str, float]]:
    if "video" in only:
        with measurement.uncached(inputs.video, scratch) as video:
            yield (
                "Clips and captions",
                measurement.wall_s(partial(caller.summarize, video, {"transcribe": False, "reel": False})),
            )
            for title, changes in _RECUTS.items():
                yield title, measurement.wall_s(partial(caller.recut, changes))
            for title, text in ("A first search", "a dog"), ("A second search", "people running"):
                yield title, measurement.wall_s(partial(caller.search, text))
    if "talk" in only:
        with measurement.uncached(inputs.talk, scratch) as talk:
            yield (
                "A talk's notes",
                measurement.wall_s(partial(caller.summarize, talk, _BARE | {"transcribe": True, "export": "notes"})),
            )
    for kind, title in ("folder", "A folder"), ("combine", "The same, combined"):
        if kind in only:
            with _uncached_folder(inputs.clips, scratch / "folder") as folder:
                yield title, measurement.wall_s(partial(caller.summarize, folder, _BARE, combine=kind == "combine"))


@contextmanager
def _uncached_folder(videos: list[Path], folder: Path) -> Iterator[Path]:
    folder.mkdir(exist_ok=True)
    with ExitStack() as copies:
        for video in videos:
            copies.enter_context(measurement.uncached(video, folder))
        yield folder
