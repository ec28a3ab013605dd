"""The benchmark command. Each benchmark prints the tables that the docs hold."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import av
import typer

from keyclip.summary import SUMMARY_FILE, Summary
from loadtest import measure, planted
from loadtest import memory as memory_benchmark
from loadtest import speed as speed_benchmark
from loadtest import wide as wide_benchmark

app = typer.Typer(no_args_is_help=True, add_completion=False)
Video = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="An MP4 of five minutes or so.")]


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="keyclip-benchmark-") as folder:
        yield Path(folder)


@app.command()
def speed(video: Video, rounds: int = 3) -> None:
    """Keyclip and PySceneDetect against the time that ffmpeg takes to decode."""
    with _scratch() as scratch:
        speed_benchmark.run(video, scratch, rounds)


@app.command()
def wide(video: Video, keep_in: Path | None = None, only: list[str] | None = None) -> None:
    """Other lengths, sizes and codecs of the video, through the client, curl and the command."""
    with _scratch() as scratch:
        wide_benchmark.run(video, scratch, keep_in or scratch, only or [])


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


if __name__ == "__main__":
    app()
