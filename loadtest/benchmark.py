"""The benchmark command. Each benchmark prints the tables that the docs hold."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import av
import typer

from keyclip.schemas.summary import SUMMARY_FILE, Summary
from loadtest import faults as faults_benchmark
from loadtest import gateway as gateway_benchmark
from loadtest import interfaces as interfaces_benchmark
from loadtest import measure, planted
from loadtest import memory as memory_benchmark
from loadtest import overload as overload_benchmark
from loadtest import reel as reel_benchmark
from loadtest import scale as scale_benchmark
from loadtest import speech as speech_benchmark
from loadtest import speed as speed_benchmark
from loadtest import wide as wide_benchmark
from loadtest.server import serving

app = typer.Typer(no_args_is_help=True, add_completion=False)
Video = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="An MP4 of five minutes or so.")]


@contextmanager
def _scratch() -> Iterator[Path]:
    os.environ.setdefault("KEYCLIP_LOG_LEVEL", "ERROR")
    with tempfile.TemporaryDirectory(prefix="keyclip-benchmark-") as folder:
        yield Path(folder)


@app.command()
def speed(video: Video, rounds: int = 3) -> None:
    """Keyclip and PySceneDetect against the time that ffmpeg takes to decode."""
    with _scratch() as scratch:
        speed_benchmark.run(video, scratch, rounds)


@app.command()
def wide(video: Video, keep_in: Path | None = None, only: list[str] | None = None) -> None:
    """Features of other lengths, sizes and codecs of the video, and whole jobs through each interface."""
    with _scratch() as scratch:
        wide_benchmark.run(video, scratch, keep_in or scratch, only or [])


@app.command()
def interfaces(
    small: Path,
    large: Path,
    talk: Path,
    clips: int = 200,
    only: Annotated[list[str] | None, typer.Option(help="video, talk, folder or combine.")] = None,
) -> None:
    """Each kind of job through the command, curl and the client. All three files are MP4s."""
    with _scratch() as scratch:
        interfaces_benchmark.run((small, large), talk, clips, set(only or interfaces_benchmark.PARTS), scratch)


@app.command()
def learning(dataset: Path) -> None:
    """The commands that fit scorers, once the dataset's features are cached."""
    from loadtest import learning as learning_benchmark

    with _scratch() as scratch:
        learning_benchmark.run(dataset, scratch)


@app.command()
def listing(video: Video, jobs: int = 10_000) -> None:
    """The job list and the web page, with many stored jobs."""
    from loadtest import listing as listing_benchmark

    with _scratch() as scratch:
        listing_benchmark.run(video, jobs, scratch)


@app.command()
def overload(video: Video, uploads: Annotated[int, typer.Option(min=1, max=10_000)] = 1500) -> None:
    """What becomes of more uploads than the queue holds."""
    with _scratch() as scratch:
        overload_benchmark.run(video, uploads, scratch)


@app.command()
def memory(video: Video) -> None:
    """Memory and time at 5 and 50 minutes, and memory over 100 jobs."""
    with _scratch() as scratch:
        memory_benchmark.run(video, scratch)


@app.command()
def events(minutes: int = 60, seed: int = 0) -> None:
    """How many planted events, one a minute, the events preset finds in noisy fixed-camera video."""
    plan = planted.plan_events(60 * minutes, minutes, seed)
    with _scratch() as scratch:
        with av.open(video := scratch / "yard.mp4", "w") as container:
            stream = container.add_stream("libx264", planted.FPS, {"preset": "ultrafast", "crf": "27", "g": "50"})
            stream.width, stream.height = planted.SIZE
            for pixels in planted.frames(60 * minutes, plan, seed):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode(None))
        total_s = measure.command_s("summarize", video, "--preset=events", "--no-captions", "-o", scratch / "out")
        clips = Summary.model_validate_json((scratch / "out" / SUMMARY_FILE).read_bytes()).clips
    measure.print_header("Planted", "Found", "False clips", "All clips", "Seconds")
    measure.print_row(len(plan), *planted.count_found(plan, clips), len(clips), total_s)


@app.command()
def design(dataset: Path) -> None:
    """The default scorer's figures when even its design is chosen inside each training fold."""
    from loadtest import design as design_benchmark

    design_benchmark.run(dataset)


@app.command()
def reel(video: Video, rounds: int = 3) -> None:
    """Rendering against the ffmpeg command, and the time to a re-cut's clips."""
    with _scratch() as scratch:
        reel_benchmark.run(video, scratch, rounds)


@app.command()
def speech(talk: Path, footage: Video, query: str = "a bird") -> None:
    """The speed of transcribing a talk, and of a first and a second query on it and on footage."""
    with _scratch() as scratch:
        speech_benchmark.run(talk, footage, query, scratch)


@app.command()
def captioner(keep_in: Path | None = None) -> None:
    """The paper's captioner on generated shapes: exact captions, and where its attention falls."""
    from loadtest import captioner as captioner_benchmark  # It loads TensorFlow.

    with _scratch() as scratch:
        captioner_benchmark.run(scratch, keep_in)


@app.command()
def timeline() -> None:
    """How smoothly the web page draws the timeline of a long video."""
    from loadtest import timeline as timeline_benchmark

    timeline_benchmark.run()


@app.command()
def faults(video: Video, jobs: int = 200, kills: int = 40, seed: int = 0) -> None:
    """Kill services and Redis at random under a stream of jobs, and compare each result with an undisturbed one."""
    with _scratch() as scratch:
        clips = [scratch / f"{index}.mp4" for index in range(20)]
        for index, clip in enumerate(clips):
            measure.ffmpeg(
                "-ss", index * 14, "-i", video, "-t", 12, "-vf", "scale=-2:360", "-g", 60, "-preset", "veryfast", clip
            )
        with serving(scratch / "data") as server:
            tally = faults_benchmark.run(server, clips, scratch, jobs, kills, seed)
    measure.print_header("Jobs", "Kills", "Lost", "Failed or stuck", "Different", "Slowest restart of a step, s")
    measure.print_row(jobs, tally.kills.total(), tally.lost, tally.unfinished, tally.different, tally.slowest_restart_s)
    print("Killed:", dict(tally.kills))


@app.command()
def scale(video: Video) -> None:
    """One long video's features on one single-core worker, and on two."""
    with _scratch() as scratch:
        scale_benchmark.run(video, scratch)


@app.command()
def gateway(upload_gb: float = 2, clients: int = 100) -> None:
    """The latency of status polls, and the gateway's memory, while a large upload streams."""
    with _scratch() as scratch:
        gateway_benchmark.run(scratch, upload_gb, clients)


@app.command()
def selection(features: Path, rounds: int = 3) -> None:
    """Scoring and choosing on 1 and 10 hours, and on 200 and 1000 videos. Give it a file from `keyclip features`."""
    from loadtest import selection_scale

    with _scratch() as scratch:
        selection_scale.run(features, scratch, rounds)


if __name__ == "__main__":
    app()
