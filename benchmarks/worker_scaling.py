"""Times one long video's features on one single-core worker, and on two. Linux only."""

import os
from pathlib import Path

import httpx

from harness import measurement
from harness.servers import KEYCLIP, Cluster, wait_until
from keyclip.client import Client
from keyclip.options import Options


def run(video: Path, scratch: Path) -> None:
    measurement.ffmpeg("-stream_loop", -1, "-i", video, "-t", 600, "-c", "copy", long := scratch / "long.mp4")
    measurement.print_header("Workers", "Features of 10 minutes, s", "Speed-up")
    with Cluster(scratch / "data") as cluster:
        url, _ = cluster.gateway()
        cluster.worker("classifier")
        cluster.worker("renderer")
        times_s = []
        for count, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            cluster.start(["taskset", "-c", str(core), *KEYCLIP, "worker", "features"])
            ready = f'keyclip_ready_processes{{service="features"}} {count}.0'
            wait_until(lambda: ready in httpx.get(f"{url}/metrics").text)  # noqa: B023
            with Client(url) as client:
                _, job = measurement.timed_job(
                    client, long, scratch, Options(transcribe=False, captions=False, max_clips=1)
                )
            times_s.append(measurement.stage_s(job, "extract_features"))
            measurement.print_row(count, times_s[-1], times_s[0] / times_s[-1])
