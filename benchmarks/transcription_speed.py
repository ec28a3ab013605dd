"""Times transcription against the length of the sound, and first and second queries."""

from pathlib import Path

from harness import measurement
from harness.servers import serving
from keyclip.client import Client
from keyclip.errors import given
from keyclip.options import Options
from keyclip.schemas.job import Job


def run(talk: Path, footage: Path, query: str, scratch: Path) -> None:
    listening = Options(transcribe=True, captions=False, reel=False)
    with serving(scratch / "data") as server, Client(server.url) as client:

        def query_s(parent: Job, words: str) -> tuple[float, Job]:
            job = client.wait(client.recut(parent.id, query=words, reel=False).id)
            later_s = sum(measurement.stage_s(job, stage) for stage in ("drop", "caption"))
            return (given(job.finished_at) - job.created_at).total_seconds() - later_s, job

        measurement.print_header("Measure", "Seconds", "Target")
        for state in ("first", "later"):
            job = measurement.timed_job(client, talk, scratch, listening)[1]
            took_s = measurement.stage_s(job, "transcribe")
            sound_s = given(job.result).videos[0].duration_s
            title = f"Transcribing {sound_s:.0f} s, a worker's {state} job: {sound_s / took_s:.1f} times real time"
            measurement.print_row(title, took_s, "12 times")
        measurement.print_row("A query of that transcript, to its clips", query_s(job, query)[0], "1 s")
        first_s, job = query_s(client.summarize(footage, Options(transcribe=False, reel=False)), query)
        measurement.print_row("A first query of the footage", first_s, "")
        measurement.print_row("A second query", query_s(job, f"{query} outdoors")[0], "1 s")
