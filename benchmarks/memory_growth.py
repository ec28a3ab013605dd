"""Shows how memory and time grow with a video's length, and with the number of jobs."""

from pathlib import Path
from statistics import median

from harness import measurement
from harness.servers import Server, serving
from keyclip.client import Client
from keyclip.options import Options
from keyclip.schemas.job import SERVICES

_JOBS = 100

_NO_REEL = Options(transcribe=False, reel=False)


def run(video: Path, scratch: Path) -> None:
    clip, five, fifty = (scratch / f"{name}.mp4" for name in ("clip", "five", "fifty"))
    measurement.ffmpeg("-i", video, "-t", 6, "-c", "copy", clip)
    measurement.ffmpeg("-stream_loop", -1, "-i", video, "-t", 300, "-c", "copy", five)
    measurement.ffmpeg("-stream_loop", 9, "-i", five, "-c", "copy", fifty)
    with serving(scratch / "data") as server, Client(server.url) as client:
        measurement.timed_job(client, clip, scratch, _NO_REEL)
        measurement.print_header("Video", "Peak, MB", "Features, s", "Whole job, s")
        rows = []
        for title, sized in ("5 minutes", five), ("50 minutes", fifty):
            with measurement.sampling(server.memory_mb, 1) as memory_mb:
                total_s, job = measurement.timed_job(client, sized, scratch, _NO_REEL)
            rows.append((max(memory_mb), measurement.stage_s(job, "extract_features"), total_s))
            measurement.print_row(title, *rows[-1])
        measurement.print_row("Ratio", *(long / short for short, long in zip(*rows, strict=True)))

        after_each = []
        for _ in range(_JOBS):
            measurement.timed_job(client, clip, scratch, _NO_REEL)
            after_each.append(_by_service_mb(server))
    print()
    measurement.print_header("Process", "Jobs 11 to 20, MB", f"Jobs {_JOBS - 9} to {_JOBS}, MB")
    for name in after_each[0]:
        measurement.print_row(
            name, *(median(row[name] for row in part) for part in (after_each[10:20], after_each[-10:]))
        )


def _by_service_mb(server: Server) -> dict[str, float]:
    names = ["gateway", *(f"worker {service}" for service in SERVICES), "redis-server"]
    return {name: server.memory_mb(name) for name in names}
