"""`summarize()`, `extract_features()`, `index()`, `search()` and `Engine`: Keyclip on this machine, from Python."""

import logging
import weakref
from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from keyclip.engines.local.shared_engine import SharedEngine, system_errors_translated
from keyclip.errors import KeyclipError, file_errors_translated, given
from keyclip.local_video_paths import absolute, with_media_root
from keyclip.python_arguments import read_options, read_path, read_settings, read_videos, split_settings
from keyclip.retrieval.reel import ReelFolder
from keyclip.schemas.job import Progress
from keyclip.schemas.search import Hit, IndexReport, read_search
from keyclip.schemas.summary import Summary
from keyclip.storage.blobs import file_sha256
from keyclip.storage.kept_sentences import with_kept_sentences
from keyclip.storage.output_folder import OutputFolder
from keyclip.storage.result_replacement import check_room_for_result, store_result

if TYPE_CHECKING:
    from keyclip.engines.local.library import Library
    from keyclip.schemas.features import Features

log = logging.getLogger(__name__)

AnyPath = str | PathLike[str]
OnProgress = Callable[[Progress], object]


def summarize(
    video: AnyPath | Iterable[AnyPath],
    output: AnyPath | None = None,
    *,
    on_progress: OnProgress | None = None,
    **options: object,
) -> Summary:
    """Find a video's key clips, and caption them.

    Each call loads the models anew. For several calls, an `Engine` is quicker.

    Arguments:
        video: The path of a video. A list of paths gives one combined result.
        output: A folder for summary.json, the keyframes, subtitles, the reel and any exports. An earlier result
            there is treated as the command treats it. With None, nothing is written and no reel is rendered.
        on_progress: Called in your thread with a `Progress`, whenever its `stage` or `fraction` changes.
            What it raises stops the job, and reaches you unchanged.
        **options: Any field of `keyclip.Options`, as in `duration=60` or `query="a red car"`, and any setting
            that `Engine` takes, as in `model="label-free"`. `clips` and `sentences` can also be the path of a CSV file.

    Returns:
        The content of summary.json, with `schema` as `version`. Its `clips` have `start_s`, `end_s`, `score` and
        `caption`, and its `files` are those in `output`.

    Raises:
        KeyclipError: An argument is wrong, a video cannot be used, `output` holds a file that would be lost, or
            a package is not installed. `code` tells which, and `video` is the index of the one at fault.
    """
    settings, options = split_settings(options)
    with Engine(**settings) as engine:
        return engine.summarize(video, output, on_progress=on_progress, **options)


def extract_features(video: AnyPath, *, on_progress: OnProgress | None = None, **options: object) -> Features:
    """Measure a video's sound and picture, second by second.

    Arguments:
        video: The path of a video.
        on_progress: As for `summarize`.
        **options: Options that bear on features, as in `audio_track=2`, and any setting that `Engine` takes.
            `sampling` is `full` unless it is given.

    Returns:
        The features. `matrix` has a row for each second and the 224 columns of docs/features.md, `column(name)`
        gives one of those, and `embedding` has a vector for each second's picture.

    Raises:
        KeyclipError: As for `summarize`.
    """
    settings, options = split_settings(options)
    with Engine(**settings) as engine:
        return engine.extract_features(video, on_progress=on_progress, **options)


def index(
    paths: AnyPath | Iterable[AnyPath] = (),
    *,
    prune: bool = False,
    on_progress: OnProgress | None = None,
    **settings: object,
) -> IndexReport:
    """Make videos searchable. A file that is indexed already, under any name, is not measured again.

    Arguments:
        paths: Files or folders.
        prune: Also forget the files that are gone: those under `paths`, or with no paths all of them.
        on_progress: As for `summarize`. Its `fraction` is of all the files.
        **settings: Any that `Engine` takes. The index is under `data_dir`.

    Returns:
        How many files were `indexed`, `known` and `forgotten`, and the `failures` by path. A bad file raises nothing.

    Raises:
        KeyclipError: An argument is wrong, a model cannot be had, or the disk is full.
    """
    with Engine(**settings) as engine:
        return engine.index(paths, prune=prune, on_progress=on_progress)


def search(
    text: str | None = None,
    paths: AnyPath | Iterable[AnyPath] = (),
    *,
    like: AnyPath | bytes | None = None,
    limit: int | None = None,
    all: bool = False,
    output: AnyPath | None = None,
    on_progress: OnProgress | None = None,
    **settings: object,
) -> list[Hit]:
    """Find the moments in which something is seen, said or written.

    Arguments:
        text: The words to search by.
        paths: Files or folders to search in. What is new there is indexed first, and a bad file in a folder is
            logged and left out. With none, all that is indexed is searched.
        like: In place of `text`, a picture to search by: its path, or its file's content.
        limit: The most hits. By default 20, or with `all` 1,000.
        all: Also rank what is too weak to count as a match.
        output: A folder into which the hits are cut as a reel, if there are any.
        on_progress: As for `summarize`, while files are indexed and while the reel is made.
        **settings: Any that `Engine` takes. The index is under `data_dir`.

    Returns:
        The hits, the best first. Each has `video`, `start_s`, `end_s`, `score`, `kind` and `text`.

    Raises:
        KeyclipError: As for `index`, or a file that `paths` names cannot be used.
    """
    with Engine(**settings) as engine:
        return engine.search(text, paths, like=like, limit=limit, all=all, output=output, on_progress=on_progress)


class Engine:
    """Keeps the models loaded between calls, in processes that start when they are first needed.

    Use it in a `with` block, or call `close`. Failing both, it closes when it is collected or Python exits.
    Threads may share one: their calls take turns, and each uses every core. After a call that failed or was
    interrupted, the next one works.

    Arguments:
        **settings: Any of docs/settings.md, in lower case and without `KEYCLIP_`, as in `model="mine.npz"`,
            `captioner="my-captioner"` or `cache_dir="cache"`. The rest come from the environment.

    Raises:
        KeyclipError: A setting is wrong, or a package is not installed.
    """

    def __init__(self, **settings: object) -> None:
        self._settings = read_settings(settings)
        self._settings = self._settings.model_copy(update={"data_dir": absolute(self._settings.data_dir)})
        self._shared = SharedEngine(self._settings)
        weakref.finalize(self, self._shared.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the processes and remove the scratch files. Calls in other threads raise `KeyclipError`."""
        self._shared.close()

    def summarize(
        self,
        video: AnyPath | Iterable[AnyPath],
        output: AnyPath | None = None,
        *,
        on_progress: OnProgress | None = None,
        **options: object,
    ) -> Summary:
        """As `keyclip.summarize`, but the settings are this engine's."""
        videos = read_videos(video)
        chosen = read_options(options, videos)
        if output is None:
            if chosen.export:
                raise KeyclipError("invalid_option", "export: give an output folder for the files.")
            with self._shared.finished_job(videos, chosen.model_copy(update={"reel": False}), on_progress) as job:
                return given(job.summary).model_copy(update={"files": []})

        folder, chosen = OutputFolder(absolute(read_path("output", output))), with_media_root(chosen, videos[0].root)
        with file_errors_translated():
            check_room_for_result(folder, chosen)
            chosen = with_kept_sentences(chosen, folder, lambda: [file_sha256(video.path) for video in videos])
        with self._shared.finished_job(videos, chosen, on_progress) as job, file_errors_translated():
            summary, hashes = given(job.summary), [source.fingerprint for source in job.inputs.sources]
            if kept_in := store_result(folder, summary, chosen, partial(self._shared.engine.stream, job), "", hashes):
                log.warning("The result that was in %s is now in %s", folder.path, kept_in)
        return summary

    def extract_features(self, video: AnyPath, *, on_progress: OnProgress | None = None, **options: object) -> Features:
        """As `keyclip.extract_features`, but the settings are this engine's."""
        videos = read_videos(read_path("video", video))
        chosen = read_options({"sampling": "full"} | options, videos)
        with self._shared.finished_job(videos, chosen, on_progress, features_only=True) as job:
            return self._shared.engine.features(job)

    def index(
        self, paths: AnyPath | Iterable[AnyPath] = (), *, prune: bool = False, on_progress: OnProgress | None = None
    ) -> IndexReport:
        """As `keyclip.index`, but the settings are this engine's."""
        if not (named := _read_paths(paths)) and not prune:
            raise KeyclipError("invalid_option", "paths: give files or folders to index, or set prune.")
        return self._library(on_progress).index(named, prune=prune)

    def search(
        self,
        text: str | None = None,
        paths: AnyPath | Iterable[AnyPath] = (),
        *,
        like: AnyPath | bytes | None = None,
        limit: int | None = None,
        all: bool = False,
        output: AnyPath | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[Hit]:
        """As `keyclip.search`, but the settings are this engine's."""
        picture = like if like is None or isinstance(like, bytes) else read_path("like", like)
        asked, named = read_search(text, picture, limit, all), _read_paths(paths)
        reel = None if output is None else ReelFolder(absolute(read_path("output", output)))
        library = self._library(on_progress)
        for path, failure in library.update(named).failures.items():
            if path in named:
                raise KeyclipError(failure.code, f"{path}: {failure.detail}")
            log.warning("%s is left out: %s", path, failure.detail)
        hits = library.search(asked, named)
        if reel and hits:
            for warning in library.cut_reel(hits, reel):
                log.warning("%s", warning)
        return hits

    def _library(self, on_progress: OnProgress | None) -> Library:
        report = self._shared.reporting_to(on_progress)
        with system_errors_translated():
            from keyclip.engines.local.library import Library

            return Library(self._settings, self._shared.own_turn, lambda progress, _path: report(progress))


def _read_paths(paths: object) -> list[Path]:
    listed = paths if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    return [absolute(read_path("paths", path)) for path in listed if paths is not None]
