"""Times a vertical, levelled reel with burnt-in words against a plain one of the same clips and as many pixels."""

from pathlib import Path
from statistics import median

from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.errors import given
from keyclip.options import Options

_KINDS: dict[str, dict[str, object]] = {
    "plain": {"level": False},
    "vertical": {"aspect": "9:16", "burn_subtitles": True},
}
_SHIFT_S = 0.1


def run(videos: list[Path], scratch: Path, rounds: int) -> None:
    """Each is a re-cut of a job without a reel, so nothing but the reel is timed."""
    measurement.print_header("Video", "Reel, s", "Plain, s", "Vertical, s", "Ratio")
    with serving(scratch / "data") as server, Client(server.url) as client:
        for video in videos:
            job = client.summarize(video, Options(captions=False, reel=False, duration="30", transcribe=True))
            chosen, times_s = given(job.result).clips, {kind: list[float]() for kind in _KINDS}
            for number in range(1, rounds + 1):
                # Moved, so that no cache knows them.
                clips = [{"start_s": clip.start_s + number * _SHIFT_S, "end_s": clip.end_s} for clip in chosen]
                for kind, options in _KINDS.items():
                    recut = client.recut(job.id, clips=clips, reel=True, **options)
                    ended = client.wait(recut.id)
                    times_s[kind].append((given(ended.finished_at) - ended.created_at).total_seconds())
            plain_s, vertical_s = (median(times_s[kind]) for kind in _KINDS)
            reel_s = sum(clip.end_s - clip.start_s for clip in chosen)
            measurement.print_row(video.name, reel_s, plain_s, vertical_s, vertical_s / plain_s)
