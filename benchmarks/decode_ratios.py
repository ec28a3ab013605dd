"""Times a warm server's jobs against ffmpeg's decoding of the same video, in turn, and prints the medians."""

import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.errors import given
from keyclip.options import Options

_COLUMNS = ("Features", "Exact cuts", "To captions", "With the reel", "DVR-Scan")


def run(videos: Sequence[Path], options: Options, rounds: int, dvr_scan: Path | None, scratch: Path) -> None:
    """With a reel in the options, the job is timed both with it and without."""
    measurement.print_header("Video", "D, s", "Clips", *_COLUMNS)
    with serving(scratch / "data") as server, Client(server.url) as client:
        measurement.ffmpeg("-i", videos[0], "-t", 4, "-c", "copy", clip := scratch / "clip.mp4")
        measurement.timed_job(client, clip, scratch)
        for video in videos:
            times_s: dict[str, list[float]] = defaultdict(list)
            for _ in range(rounds):
                times_s["D"].append(measurement.decode_s(video))
                total_s, job = measurement.timed_job(client, video, scratch, options.model_copy(update={"reel": False}))
                client.delete(job.id)
                summary = given(job.result)
                times_s["Features"].append(summary.timings_s["extract_features"])
                times_s["Exact cuts"].append(summary.timings_s.get("find_cuts", 0))
                times_s["To captions"].append(total_s)
                if options.reel:
                    total_s, job = measurement.timed_job(client, video, scratch, options)
                    client.delete(job.id)
                    times_s["With the reel"].append(total_s)
                if dvr_scan:
                    times_s["DVR-Scan"].append(_scan_s(dvr_scan, video, scratch))
            decode_s = median(times_s["D"])
            ratios = (median(times_s[name]) / decode_s if times_s[name] else "" for name in _COLUMNS)
            measurement.print_row(video.name, decode_s, len(summary.clips), *ratios)


def _scan_s(program: Path, video: Path, scratch: Path) -> float:
    command = [str(program.absolute()), "-i", str(video.absolute()), "-so", "-df", "4", "-fs", "4"]
    return measurement.wall_s(lambda: subprocess.run(command, check=True, capture_output=True, cwd=scratch))
