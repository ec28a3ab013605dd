"""Times features and whole jobs on other lengths, sizes and codecs of one video, through each interface."""

from functools import partial
from pathlib import Path

from benchmarks.command_curl_and_client_drivers import CommandCaller, CurlCaller
from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.options import Options

_H264 = "-c:v libx264 -preset veryfast"
# For each: how much of the source to encode, how, and how often to play that.
_VARIANTS = {
    "3 s": (3, _H264, 1),
    "360p": (60, f"-vf scale=-2:360 {_H264} -b:v 1M", 1),
    "4K": (12, "-vf scale=-2:2160 -c:v libx264 -preset superfast -g 60 -b:v 25M", 5),
    "no B-frames": (60, f"{_H264} -bf 0 -b:v 3M", 1),
    "HEVC": (60, "-c:v libx265 -preset ultrafast -x265-params log-level=error -b:v 2M", 1),
    "VP9": (60, "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -row-mt 1 -b:v 2M", 1),
    "60 fps": (60, f"-vf setpts=PTS/2,fps=60 {_H264} -b:v 5M", 1),
    "one keyframe": (120, f"{_H264} -g 9999 -sc_threshold 0 -b:v 3M", 1),
    "one hour": (300, "-c:v copy", 12),
}


def make_variant(name: str, video: Path, folder: Path) -> Path:
    """Kept in `folder`, as encoding takes longer than measuring."""
    variant = folder / f"{video.stem} {name}.mp4"
    if not variant.exists():
        seconds, codec, plays = _VARIANTS[name]
        once, looped = folder / "once.mp4", folder / "looped.mp4"
        measurement.ffmpeg("-i", video, "-t", seconds, *codec.split(), "-c:a", "copy", once)
        measurement.ffmpeg("-stream_loop", plays - 1, "-i", once, "-c", "copy", looped)
        once.unlink()
        looped.rename(variant)
    return variant


def run(video: Path, scratch: Path, keep_in: Path, only: list[str]) -> None:
    variants = {name: make_variant(name, video, keep_in) for name in only or _VARIANTS}
    with serving(scratch / "data") as server, Client(server.url) as client:
        measurement.timed_job(client, make_variant("3 s", video, keep_in), scratch)
        measurement.print_header(
            "Video", "D, s", "Features, s", "In D", "Allowed, s", "Client, s", "curl, s", "Command, s"
        )
        for name, variant in variants.items():
            decode_s = measurement.decode_s(variant)
            total_s, job = measurement.timed_job(client, variant, scratch, Options(transcribe=False, reel=False))
            features_s = measurement.stage_s(job, "extract_features")
            duration_s = job.result.videos[0].duration_s if job.result else 0
            allowed_s = max(1.5 * decode_s, 0.05 * duration_s) if duration_s > 59 else ""
            others_s = ["", ""] if duration_s > 600 else _other_interfaces_s(variant, scratch, server.url)
            measurement.print_row(name, decode_s, features_s, features_s / decode_s, allowed_s, total_s, *others_s)


def _other_interfaces_s(video: Path, scratch: Path, url: str) -> list[float]:
    with measurement.uncached(video, scratch) as copy:  # The server and the command have separate caches.
        callers = CurlCaller(url), CommandCaller(scratch)
        return [measurement.wall_s(partial(caller.summarize, copy, {"reel": False})) for caller in callers]
