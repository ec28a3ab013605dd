"""Times what a cold start adds to a short job and to a search, and weighs a server at work."""

import os
from collections import defaultdict
from pathlib import Path
from statistics import median

from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.options import Options
from keyclip.schemas.job import Job

_NO_REEL = Options(transcribe=False, reel=False)


def run(video: Path, scratch: Path, rounds: int) -> None:
    measurement.ffmpeg("-i", video, "-t", 10, "-c", "copy", clip := scratch / "clip.mp4")
    os.environ["KEYCLIP_DATA_DIR"] = str(scratch / "library")
    measurement.command_s("index", clip)
    times_s: dict[str, list[float]] = defaultdict(list)
    with serving(scratch / "data") as server, Client(server.url) as client:
        with measurement.sampling(server.memory_mb) as memory_mb:
            measurement.timed_job(client, video, scratch, Options())
            client.search("a bird")
        for _ in range(rounds):
            clip_s, job = measurement.timed_job(client, clip, scratch, _NO_REEL)
            times_s["server"].append(clip_s)
            times_s["queues"].append(_outside_steps_s(clip_s, job))
            with measurement.uncached(clip, scratch) as copy:
                arguments = "--no-reel", "--no-transcribe", "-o", scratch / os.urandom(4).hex()
                times_s["command"].append(measurement.command_s("summarize", copy, *arguments))
            times_s["search"].append(measurement.command_s("search", "a bird", "--all"))

    typical_s = {name: median(values) for name, values in times_s.items()}
    measurement.print_header("Measure", "Seconds", "Target")
    for title, name, target in [
        ("A 10 s clip, upload to its caption, warm server", "server", "3"),
        ("Queues, Redis and HTTP in that job", "queues", "0.2"),
        ("The same by the command, from process start", "command", f"{typical_s['server'] + 2.5:.1f} (server + 2.5)"),
        ("`keyclip search`, from process start", "search", "3"),
    ]:
        measurement.print_row(title, typical_s[name], target)
    print(f"\n`keyclip serve`, all processes, at peak: {max(memory_mb) / 1000:.2f} GB PSS (target 5 GB)")


def _outside_steps_s(total_s: float, job: Job) -> float:
    """Stages are timed from a worker's first touch, so all waiting between them is left over."""
    return total_s - sum(job.result.timings_s.values() if job.result else ())
