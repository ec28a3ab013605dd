"""Times the reel against the ffmpeg command on the same seconds and settings, and times re-cuts."""

import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.errors import given
from keyclip.options import Options
from keyclip.schemas.job import Job
from keyclip_renderer.reel import AAC_BITS_PER_S
from keyclip_renderer.segments import X264_OPTIONS


def run(video: Path, scratch: Path, rounds: int) -> None:
    times_s: dict[str, list[float]] = defaultdict(list)
    with serving(scratch / "data") as server, Client(server.url) as client:
        job = client.summarize(video, Options(transcribe=False))
        measurement.command_s("summarize", video, "--no-transcribe", "-o", scratch / "out")
        for number in range(rounds):
            times_s["ffmpeg"].append(_ffmpeg_s(video, job, scratch))
            first = measurement.timed_job(client, video, scratch, Options(transcribe=False, captions=False))[1]
            times_s["render"].append(measurement.stage_s(first, "render"))
            times_s["one clip"].append(_one_clip_moved_s(client, first))
            times_s["clips"].append(_recut_s(client, job, duration=f"{25 + 10 * number}%"))
            arguments = f"--max-clips={number + 2}", "--no-captions", "--no-reel", "-o", scratch / "out"
            times_s["command"].append(measurement.command_s("summarize", video, "--no-transcribe", *arguments))
    typical_s = {name: median(values) for name, values in times_s.items()}
    measurement.print_header("Measure", "Seconds", "Target")
    measurement.print_row(
        f"`ffmpeg` on the {given(job.result).clips[-1].reel_end_s} s of the reel", typical_s["ffmpeg"], ""
    )
    measurement.print_row(
        f"Rendering: {typical_s['render'] / typical_s['ffmpeg']:.2f} times that", typical_s["render"], "1.25 times"
    )
    share = typical_s["one clip"] / typical_s["render"]
    measurement.print_row(
        f"A re-cut that moves one clip, to its reel: {share:.2f} of that", typical_s["one clip"], 0.25
    )
    measurement.print_row("A re-cut on the server, to its clips", typical_s["clips"], "1 s")
    measurement.print_row("A re-cut by the command, from process start to keyframes", typical_s["command"], "")


def _ffmpeg_s(video: Path, job: Job, scratch: Path) -> float:
    clips = given(job.result).clips
    inputs = [part for clip in clips for part in ("-ss", clip.start_s, "-t", clip.end_s - clip.start_s, "-i", video)]
    joining = "".join(f"[{index}:v][{index}:a]" for index in range(len(clips))) + f"concat=n={len(clips)}:v=1:a=1"
    picture = "-c:v", "libx264", "-preset", X264_OPTIONS["preset"], "-crf", X264_OPTIONS["crf"], "-pix_fmt", "yuv420p"
    sound = "-c:a", "aac", "-b:a", AAC_BITS_PER_S, "-ar", 48_000, "-ac", 2
    output = "-movflags", "+faststart", scratch / "ffmpeg.mp4"
    return measurement.wall_s(
        lambda: measurement.ffmpeg(*inputs, "-filter_complex", joining, *picture, *sound, *output)
    )


def _one_clip_moved_s(client: Client, job: Job) -> float:
    """The clip of median length starts and ends a second sooner."""
    clips = sorted(given(job.result).clips, key=lambda clip: clip.end_s - clip.start_s)
    moved = clips[len(clips) // 2]
    spans = [
        {"start_s": max(clip.start_s - (clip is moved), 0), "end_s": clip.end_s - (clip is moved)}
        for clip in given(job.result).clips
    ]
    return measurement.wall_s(lambda: client.wait(client.recut(job.id, clips=spans).id))


def _recut_s(client: Client, job: Job, duration: str) -> float:
    started_s, recut = time.monotonic(), client.recut(job.id, duration=duration, captions=False, reel=False)
    while not (recut.result or recut.finished):
        recut = client.get(recut.id, wait_s=0.02)
    took_s = time.monotonic() - started_s
    client.wait(recut.id)
    return took_s
