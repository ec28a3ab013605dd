"""Runs `summarize` and `features`, here or on a server."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.job import Job, Service
from keyclip.options import Options
from keyclip.settings import Settings, load_settings
from keyclip.steps import given
from keyclip.stores import whole_file
from keyclip.summary import SUBTITLE_FILES, SUMMARY_FILE, Summary, keyframe_path
from keyclip_cli.output import check_new_file, result_folders
from keyclip_cli.terminal import ShowProgress, progress_bar, report, show_summary, warn

Summarizer = Callable[[Path, ShowProgress], tuple[Summary, Callable[[str], bytes]]]
"""Takes a video and a progress callback. Returns its summary, and a function that reads the result's files."""


def summarize_all(videos: Sequence[Path], output: Path | None, summarizer: Summarizer) -> bool:
    """Report a bad video and go on to the next. False if any failed."""
    all_succeeded = True
    for video, folder in zip(videos, result_folders(videos, output), strict=True):
        try:
            check_is_file(video)
            folder.check([SUMMARY_FILE, *SUBTITLE_FILES.values(), keyframe_path(0)])
            with progress_bar() as show:
                summary, read = summarizer(video, show)
            folder.write(summary.files(), read)
        except (KeyclipError, OSError) as error:
            report(error, video)
            all_succeeded = False
        else:
            show_summary(summary, folder.path)
    return all_succeeded


@contextmanager
def local_summarizer(options: Options, settings: Settings) -> Iterator[Summarizer]:
    from keyclip_cli.local import local_engine

    services: list[Service] = ["features", "classifier"]
    with local_engine([*services, "captioner"] if options.captions else services, settings) as engine:

        def summarize(video: Path, show: ShowProgress) -> tuple[Summary, Callable[[str], bytes]]:
            job = engine.run_one(engine.job(video, options), partial(_show_job, show))
            return given(job.summary), partial(engine.read, job)

        yield summarize


@contextmanager
def remote_summarizer(options: Options, url: str) -> Iterator[Summarizer]:
    from keyclip.client import Client

    with Client(url, key.get_secret_value() if (key := load_settings().api_key) else None) as client:

        def summarize(video: Path, show: ShowProgress) -> tuple[Summary, Callable[[str], bytes]]:
            show("Uploading", 0)
            job = client.wait(client.submit(video, options).id, partial(_show_job, show))
            return given(job.result), partial(client.file, job.id)

        yield summarize


def export_features(video: Path, output: Path, settings: Settings) -> None:
    import numpy as np

    from keyclip import columns
    from keyclip.arrays import save_arrays
    from keyclip.features import FEATURE_VERSION
    from keyclip_cli.local import local_engine

    check_is_file(video)
    check_new_file(output)
    with local_engine(["features"], settings) as engine, progress_bar() as show:
        job = engine.run_one(engine.job(video, Options(), last_phase="join"), partial(_show_job, show))
        features = engine.features(job)
    arrays = {"features": features.matrix, "names": np.array(columns.ALL), "embedding": features.embedding}
    with whole_file(output) as file:
        save_arrays(file, arrays | {"version": np.array(FEATURE_VERSION)})
    for warning in features.video.warnings:
        warn(warning)


def check_is_file(video: Path) -> None:
    video.stat()
    if not video.is_file():  # A pipe would block for ever.
        raise KeyclipError(
            "not_a_video", f"This is {'a folder' if video.is_dir() else 'no ordinary file'}, not a video."
        )


def _show_job(show: ShowProgress, job: Job) -> None:
    show(f"{job.name[:40]}: {job.progress.stage.replace('_', ' ')}", job.progress.fraction)
