"""Times ffmpeg, Keyclip and PySceneDetect in turn on one video, and prints the medians against their targets."""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.options import Options
from keyclip.schemas.job import Job

_NO_REEL = Options(transcribe=False, reel=False)
_SCENE_DETECTION = "import scenedetect as s, sys; s.detect(sys.argv[1], s.AdaptiveDetector())"


def run(video: Path, scratch: Path, rounds: int) -> None:
    clip = scratch / "clip.mp4"
    measurement.ffmpeg("-i", video, "-t", 10, "-c", "copy", clip)
    times_s: dict[str, list[float]] = defaultdict(list)
    with serving(scratch / "data") as server, Client(server.url) as client:
        measurement.timed_job(client, clip, scratch)
        for _ in range(rounds):
            times_s["D"].append(measurement.decode_s(video))
            total_s, job = measurement.timed_job(client, video, scratch, _NO_REEL)
            times_s["reel"].append(measurement.timed_job(client, video, scratch)[0])
            times_s["server"].append(total_s)
            times_s["server features"].append(measurement.stage_s(job, "extract_features"))
            for name, arguments in (
                ("features", ["features"]),
                ("summarize", ["summarize", "--no-reel", "--no-transcribe"]),
            ):
                with measurement.uncached(video, scratch) as copy:
                    times_s[name].append(measurement.command_s(*arguments, copy, "-o", scratch / os.urandom(4).hex()))
            clip_s, clip_job = measurement.timed_job(client, clip, scratch, _NO_REEL)
            times_s["clip"].append(clip_s)
            times_s["queues"].append(_outside_steps_s(clip_s, clip_job))
            detect = [sys.executable, "-c", _SCENE_DETECTION, str(video)]
            times_s["scenes"].append(measurement.wall_s(lambda: subprocess.run(detect, check=True)))  # noqa: B023
        with measurement.sampling(server.memory_mb) as memory_mb:
            measurement.timed_job(client, video, scratch)

    typical_s = {name: median(values) for name, values in times_s.items()}
    captions = len(job.result.clips) if job.result else 0
    measurement.print_header("Measure", "Seconds", "In D", "Target")
    for title, name, target in [
        ("D: `ffmpeg -i VIDEO -f null -`", "D", ""),
        ("PySceneDetect, cuts only", "scenes", ""),
        ("Features, warm server", "server features", "1.0 D"),
        ("`keyclip features`, from process start", "features", ""),
        (f"Upload to {captions} captions, warm server", "server", "1.75 D"),
        ("The same, and the reel", "reel", "2.5 D"),
        (
            "`keyclip summarize --no-reel`, from process start",
            "summarize",
            f"{typical_s['server'] + 6:.1f} s (server + 6 s)",
        ),
        ("A 10 s clip, upload to its caption", "clip", "3 s"),
        ("Queues, Redis and HTTP in that job", "queues", "0.2 s"),
    ]:
        measurement.print_row(title, typical_s[name], typical_s[name] / typical_s["D"], target)
    print(f"\n`keyclip serve`, all processes, at peak: {max(memory_mb) / 1000:.2f} GB PSS (target 4 GB)")
    print("Stages of the last job:", job.result.timings_s if job.result else "")


def _outside_steps_s(total_s: float, job: Job) -> float:
    """Stages are timed from a worker's first touch, so all waiting between them is left over."""
    return total_s - sum(job.result.timings_s.values() if job.result else ())
