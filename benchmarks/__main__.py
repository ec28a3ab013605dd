"""The benchmark command. Each benchmark prints the tables that the docs hold."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import av
import typer

from benchmarks import (
    added_shake,
    burnt_word_timing,
    cut_upload,
    decode_ratios,
    interface_speed,
    memory_growth,
    planted_events,
    polling_during_upload,
    queue_overload,
    random_process_kills,
    reel_speed,
    start_up_speed,
    transcription_speed,
    vertical_reel_speed,
    video_format_speed,
    watched_folder,
    worker_scaling,
)
from harness import measurement
from harness.servers import serving
from keyclip.options import Options
from keyclip.schemas.summary import SUMMARY_FILE, Summary

app = typer.Typer(no_args_is_help=True, add_completion=False)
Video = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="An MP4 of five minutes or so.")]
Videos = Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)]


@contextmanager
def _scratch() -> Iterator[Path]:
    os.environ.setdefault("KEYCLIP_LOG_LEVEL", "ERROR")
    with tempfile.TemporaryDirectory(prefix="keyclip-benchmark-") as folder:
        yield Path(folder)


@app.command()
def speed(
    videos: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="MP4s of some minutes.")],
    rounds: int = 3,
    events: Annotated[bool, typer.Option(help="Use the events preset.")] = False,
    reel: Annotated[bool, typer.Option(help="Also time each job with its reel.")] = True,
    dvr_scan: Annotated[Path | None, typer.Option(exists=True, help="That program, to time it too.")] = None,
) -> None:
    """A warm server against the time that ffmpeg takes to decode."""
    options = Options(transcribe=False, reel=reel, preset="events" if events else "highlights")
    with _scratch() as scratch:
        decode_ratios.run(videos, options, rounds, dvr_scan, scratch)


@app.command()
def start(video: Video, rounds: int = 3) -> None:
    """The command's start against a warm server, on the video's first 10 s, and the server's memory on all of it."""
    with _scratch() as scratch:
        start_up_speed.run(video, scratch, rounds)


@app.command()
def wide(video: Video, keep_in: Path | None = None, only: list[str] | None = None) -> None:
    """Features of other lengths, sizes and codecs of the video, and whole jobs through each interface."""
    with _scratch() as scratch:
        video_format_speed.run(video, scratch, keep_in or scratch, only or [])


@app.command()
def interfaces(
    small: Path,
    large: Path,
    talk: Path,
    clips: int = 200,
    only: Annotated[list[str] | None, typer.Option(help="video, talk, folder or combine.")] = None,
    caller: Annotated[list[str] | None, typer.Option(help="command, curl, client or engine.")] = None,
) -> None:
    """Each kind of job through the command, curl, the client and an engine. All three files are MP4s."""
    if unknown := (callers := set(caller or interface_speed.CALLERS)) - interface_speed.CALLERS.keys():
        raise typer.BadParameter(f"'{min(unknown)}' is no caller.", param_hint="--caller")
    with _scratch() as scratch:
        interface_speed.run((small, large), talk, clips, set(only or interface_speed.PARTS), callers, scratch)


@app.command()
def lecture(
    narration: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A few minutes of speech.")],
    minutes: Annotated[list[int] | None, typer.Option(min=1, help="Each length to try. An hour by default.")] = None,
    webcam: Annotated[bool, typer.Option(help="Show a moving inset beside the slides.")] = False,
    transcribe: Annotated[bool, typer.Option(help="Also time it with no transcript given.")] = True,
    reel: Annotated[bool, typer.Option(help="Also make the captions and the reel.")] = False,
) -> None:
    """A 720p slide lecture, from the start of the command to its notes."""
    from benchmarks import lecture_speed

    with _scratch() as scratch:
        lecture_speed.run(narration, minutes or [60], scratch, has_webcam=webcam, transcribes=transcribe, has_reel=reel)


@app.command()
def learning(dataset: Path) -> None:
    """The commands that fit scorers, once the dataset's features are cached."""
    from benchmarks import scorer_training_speed

    with _scratch() as scratch:
        scorer_training_speed.run(dataset, scratch)


@app.command()
def listing(video: Video, jobs: int = 10_000) -> None:
    """The job list and the web page, with many stored jobs."""
    from benchmarks import job_list_speed

    with _scratch() as scratch:
        job_list_speed.run(video, jobs, scratch)


@app.command()
def overload(video: Video, uploads: Annotated[int, typer.Option(min=1, max=10_000)] = 1500) -> None:
    """What becomes of more uploads than the queue holds."""
    with _scratch() as scratch:
        queue_overload.run(video, uploads, scratch)


@app.command()
def memory(video: Video) -> None:
    """Memory and time at 5 and 50 minutes, and memory over 100 jobs."""
    with _scratch() as scratch:
        memory_growth.run(video, scratch)


@app.command()
def events(minutes: int = 60, seed: int = 0, keyframe_s: int = 2) -> None:
    """How many planted events, one a minute, the events preset finds in noisy fixed-camera video."""
    plan = planted_events.plan_events(60 * minutes, minutes, seed)
    with _scratch() as scratch:
        with av.open(video := scratch / "yard.mp4", "w") as container:
            stream = container.add_stream(
                "libx264",
                planted_events.FPS,
                {"preset": "ultrafast", "crf": "27", "g": str(keyframe_s * planted_events.FPS)},
            )
            stream.cctx.width, stream.cctx.height = planted_events.SIZE
            for pixels in planted_events.frames(60 * minutes, plan, seed):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode(None))
        total_s = measurement.command_s("summarize", video, "--preset=events", "--no-captions", "-o", scratch / "out")
        clips = Summary.model_validate_json((scratch / "out" / SUMMARY_FILE).read_bytes()).clips
    measurement.print_header("Planted", "Found", "False clips", "All clips", "Seconds")
    measurement.print_row(len(plan), *planted_events.count_found(plan, clips), len(clips), total_s)


@app.command()
def day(
    minutes: int = 1440, event_every_s: int = 600, spell_every_s: int = 3600, kills: int = 5, seed: int = 0
) -> None:
    """What `watch` finds in a generated day of one-minute files, with changes of light and rain, and after kills."""
    with _scratch() as scratch:
        watched_folder.accuracy(minutes, event_every_s, spell_every_s, kills, seed, scratch)


@app.command()
def watch(video: Video, cameras: Annotated[int, typer.Option(min=2)] = 4, captions: bool = True) -> None:
    """How many cameras like this one `watch` keeps up with, and its memory."""
    with _scratch() as scratch:
        watched_folder.throughput(video, cameras, [] if captions else ["--no-captions"], scratch)


@app.command()
def search(dataset: Path) -> None:
    """How well searches find TVSum's videos, and whether absent things give no hit."""
    from benchmarks import search_accuracy

    with _scratch() as scratch:
        search_accuracy.run(dataset, scratch)


@app.command()
def sampling(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Real videos, or one folder with people's ratings.")],
    keyframe_s: Annotated[list[int] | None, typer.Option(help="Each spacing to try. By default 1 and 2.")] = None,
) -> None:
    """What `auto` sampling costs against `full`, on copies with keyframes at a steady pace."""
    from benchmarks import sampling_quality

    with _scratch() as scratch:
        if paths[0].is_dir():
            sampling_quality.on_ratings(paths[0], keyframe_s or (1, 2), scratch)
        else:
            sampling_quality.on_footage(paths, keyframe_s or (1, 2), scratch)


@app.command()
def design(dataset: Path) -> None:
    """The default scorer's figures when even its design is chosen inside each training fold."""
    from benchmarks import scorer_cross_validation

    scorer_cross_validation.run(dataset)


@app.command()
def reel(video: Video, rounds: int = 3) -> None:
    """Rendering against the ffmpeg command, and the time to a re-cut's clips."""
    with _scratch() as scratch:
        reel_speed.run(video, scratch, rounds)


@app.command(name="cut-upload")
def resumed_upload(size_mb: int = 2000) -> None:
    """An upload that is cut three times, once by killing its gateway."""
    with _scratch() as scratch:
        outcome = cut_upload.run(size_mb, scratch)
    print(f"Intact: {outcome.is_intact}, after {outcome.cuts} cuts. Sent twice: {outcome.twice_share:.1%}.")


@app.command()
def vertical(videos: Videos, rounds: int = 3) -> None:
    """A vertical, levelled reel with burnt-in words against a plain one. Give videos in 16:9, with speech."""
    with _scratch() as scratch:
        vertical_reel_speed.run(videos, scratch, rounds)


@app.command()
def crop(videos: Videos) -> None:
    """How often a vertical crop holds its subject, in generated videos and in these, which show people."""
    from benchmarks import crop_accuracy

    with _scratch() as scratch:
        crop_accuracy.run(videos, scratch)


@app.command()
def shake(videos: Videos) -> None:
    """Each video against copies of itself with shake added."""
    with _scratch() as scratch:
        added_shake.run(videos, scratch)


@app.command()
def burnt_words(recordings: Videos) -> None:
    """How near to the speech burnt-in words appear, in the first minute of recordings in English."""
    with _scratch() as scratch:
        burnt_word_timing.run(recordings, scratch)


@app.command()
def speech(talk: Path, footage: Video, query: str = "a bird") -> None:
    """The speed of transcribing a talk, and of a first and a second query on it and on footage."""
    with _scratch() as scratch:
        transcription_speed.run(talk, footage, query, scratch)


@app.command()
def captioner(keep_in: Path | None = None) -> None:
    """The paper's captioner on generated shapes: exact captions, and where its attention falls."""
    from benchmarks import captioner_accuracy  # It loads TensorFlow.

    with _scratch() as scratch:
        captioner_accuracy.run(scratch, keep_in)


@app.command()
def captions(data: Path, output: Path) -> None:
    """Captions of 100 keyframes, and TVSum's descriptions, with sheets of the pictures to judge them by."""
    from benchmarks import caption_samples

    caption_samples.run(data, output)


@app.command()
def playback(video: Video) -> None:
    """How soon the web page shows and plays a moment of a video that the browser cannot decode."""
    from benchmarks import playback_speed

    with _scratch() as scratch:
        playback_speed.run(video, scratch)


@app.command()
def timeline() -> None:
    """How smoothly the web page draws the timeline of a long video."""
    from benchmarks import web_timeline_frame_rate

    web_timeline_frame_rate.run()


@app.command()
def faults(video: Video, jobs: int = 200, kills: int = 40, seed: int = 0) -> None:
    """Kill services and Redis at random under a stream of jobs, and compare each result with an undisturbed one."""
    with _scratch() as scratch:
        clips = [scratch / f"{index}.mp4" for index in range(20)]
        for index, clip in enumerate(clips):
            measurement.ffmpeg(
                "-ss", index * 14, "-i", video, "-t", 12, "-vf", "scale=-2:360", "-g", 60, "-preset", "veryfast", clip
            )
        with serving(scratch / "data") as server:
            tally = random_process_kills.run(server, clips, scratch, jobs, kills, seed)
    measurement.print_header("Jobs", "Kills", "Lost", "Failed or stuck", "Different", "Slowest restart of a step, s")
    measurement.print_row(
        jobs, tally.kills.total(), tally.lost, tally.unfinished, tally.different, tally.slowest_restart_s
    )
    print("Killed:", dict(tally.kills))


@app.command()
def many_hosts(
    jobs: int = 1000,
    kills: int = 150,
    partitions: int = 36,
    minutes: Annotated[float, typer.Option(help="Begin no more jobs after this long.")] = 180,
    seed: int = 0,
    commit: Annotated[str, typer.Option(help="The hosts run this, and not the working tree.")] = "HEAD",
    installs: Annotated[Path | None, typer.Option(help="Keep the environments here, for the next run.")] = None,
    logs: Annotated[Path | None, typer.Option(help="Keep the hosts' logs in this new folder.")] = None,
) -> None:
    """Mixed jobs on 13 hosts in network namespaces, under kills and partitions. Needs root, nftables and espeak-ng."""
    from benchmarks.many_hosts import fault_run

    load = fault_run.Load(jobs, kills, partitions, minutes, seed)
    with _scratch() as scratch:
        folders = (installs or scratch / "installs").absolute(), (logs or scratch / "logs").absolute()
        has_passed = fault_run.run(load, commit, scratch, *folders)
    raise typer.Exit(0 if has_passed else 1)


@app.command()
def scale(video: Video) -> None:
    """One long video's features on one single-core worker, and on two."""
    with _scratch() as scratch:
        worker_scaling.run(video, scratch)


@app.command()
def gateway(upload_gb: float = 2, clients: int = 100) -> None:
    """The latency of status polls, and the gateway's memory, while a large upload streams."""
    with _scratch() as scratch:
        polling_during_upload.run(scratch, upload_gb, clients)


@app.command()
def selection(features: Path, rounds: int = 3) -> None:
    """Scoring and choosing on 1 and 10 hours, and on 200 and 1000 videos. Give it a file from `keyclip features`."""
    from benchmarks import selection_scaling

    with _scratch() as scratch:
        selection_scaling.run(features, scratch, rounds)


@app.command()
def library(hours: float = 1000, keep_in: Path | None = None, real_features: Path | None = None) -> None:
    """The time, memory and recall of a search. With a folder of files from `keyclip features`, vectors follow those."""
    from benchmarks import library_search_speed

    with _scratch() as scratch:
        library_search_speed.run(hours, keep_in or scratch, real_features)


@app.command()
def meetings(
    folder: Path,
    part: Annotated[list[str] | None, typer.Option(help="held-out, icsi, icsi-tuning or training.")] = None,
    limit: Annotated[int | None, typer.Option(help="Meetings of each part.")] = None,
) -> None:
    """Summaries, chapters, titles and search on the AMI and ICSI meetings, against people's labels."""
    from benchmarks import meeting_accuracy

    meeting_accuracy.run(folder, part or ["held-out", "icsi"], limit)


@app.command()
def fit_meetings(folder: Path, output: Path) -> None:
    """Fit the shipped sentence model and the weights of topic shifts again, on AMI's training series."""
    from benchmarks import meeting_model_fitting

    meeting_model_fitting.run(folder, output)


@app.command()
def talks() -> None:
    """Rating sentences, finding chapters and choosing passages, on 1 and 10 hours, and on 100 and 1000 videos."""
    from benchmarks import talk_scaling

    with _scratch() as scratch:
        talk_scaling.run(scratch)


if __name__ == "__main__":
    app()
