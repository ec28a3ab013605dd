"""Uploads jobs faster than a server can do them, past the limit of its queue, and accounts for every one."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import httpx

from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.errors import given
from keyclip.options import Options

_USERS = 16


def run(video: Path, uploads: int, scratch: Path) -> None:
    measurement.ffmpeg("-i", video, "-t", 2, "-vf", "scale=-2:240", clip := scratch / "clip.mp4")
    with serving(scratch / "data") as server, Client(server.url) as client, httpx.Client(timeout=60) as http:

        def upload(_number: int) -> httpx.Response:
            with measurement.uncached(clip, scratch) as copy:
                fields = {"transcribe": False, "captions": False, "reel": False}
                return http.post(f"{server.url}/v1/jobs", data=fields, files={"file": copy.read_bytes()})

        undisturbed = client.summarize(clip, Options(transcribe=False, captions=False, reel=False))
        client.delete(undisturbed.id)
        started_s = time.monotonic()
        with ThreadPoolExecutor(_USERS) as users:
            answers = list(users.map(upload, range(uploads)))
        uploading_s = time.monotonic() - started_s
        jobs = [client.wait(answer.json()["id"]) for answer in answers if answer.status_code == 202]
        all_s, stored = time.monotonic() - started_s, len(list(server.data_dir.glob("blobs/videos/*/video")))
        afterwards = upload(0).status_code

    refusals = [answer for answer in answers if answer.status_code == 429]
    first_at = min(job.created_at for job in jobs)
    ends_s = [(given(job.finished_at) - first_at).total_seconds() for job in jobs]
    measurement.print_header("Measure", "Result")
    for title, result in {
        f"Answers to {uploads} uploads in {uploading_s:.0f} s": dict(Counter(answer.status_code for answer in answers)),
        "429s with Retry-After": sum("retry-after" in answer.headers for answer in refusals),
        "A 429's median time, s": median(answer.elapsed.total_seconds() for answer in refusals) if refusals else "",
        "Jobs with an undisturbed one's clips": sum(
            given(job.result).clips == given(undisturbed.result).clips for job in jobs
        ),
        "Videos in the store": stored,
        "The first, median and last result, s": f"{min(ends_s):.1f}, {median(ends_s):.1f}, {all_s:.1f}",
        "The answer to one more upload": afterwards,
    }.items():
        measurement.print_row(title, result)
