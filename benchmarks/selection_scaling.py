"""How the time and memory of scoring and choosing grow with the length of a video, and with the number of videos."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import measurement
from keyclip.arrays import Floats, unit_rows
from keyclip.options import Options
from keyclip.schemas.features import Features
from keyclip.settings import Settings
from keyclip_classifier import steps  # noqa: F401  # A worker has its imports in memory too.
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.scoring.scorer import load_scorer, score_videos
from keyclip_classifier.summary_builder import build_summary

_HOUR_S = 3600
_SHORT_VIDEO_S = 3
_DRIFT = 0.6
"""How far each replay's embedding is moved, so that it shows scenes that are related, but not the same."""


class _Usage(NamedTuple):
    clips: int
    classify_s: float
    cluster_s: float
    peak_mb: float


def run(features_file: Path, scratch: Path, rounds: int) -> None:
    """The inputs are made by replaying the features of one real video. Linux only."""
    source = _read(features_file)
    long_videos = [_write(source, 0, hours * _HOUR_S, scratch) for hours in (1, 10)]
    short_videos = [_write(source, index * _SHORT_VIDEO_S, _SHORT_VIDEO_S, scratch) for index in range(1000)]
    pairs = [
        {"1 hour": long_videos[:1], "10 hours": long_videos[1:]},
        {"200 videos of 3 s": short_videos[:200], "1000 videos of 3 s": short_videos},
    ]
    measurement.print_header("Input", "Duration", "Clips", "Classify, s", "Cluster, s", "Times the smaller", "Peak, MB")
    for pair in pairs:
        for duration in (None, "100%"):
            totals_s = []
            for name, files in pair.items():
                usages = [_in_new_process(files, Options(duration=duration)) for _ in range(rounds)]
                best = min(usages, key=lambda usage: usage.classify_s + usage.cluster_s)
                totals_s.append(best.classify_s + best.cluster_s)
                growth, peak_mb = totals_s[-1] / totals_s[0], round(max(usage.peak_mb for usage in usages))
                measurement.print_row(
                    name, duration or "default", best.clips, best.classify_s, best.cluster_s, growth, peak_mb
                )


def _read(path: Path) -> Features:
    with path.open("rb") as file:
        return Features.from_file(file)


def _in_new_process(files: list[Path], options: Options) -> _Usage:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_select, files, options).result()


def _select(files: list[Path], options: Options) -> _Usage:
    """What the select step does, in processor time."""
    model = load_scorer(Settings())
    started_s = time.process_time()
    scored = score_videos([_read(file) for file in files], model)
    scored_s = time.process_time()
    videos = [InputVideo(file.name, file.name, video) for file, video in zip(files, scored, strict=True)]
    clips = build_summary(videos, options).clips
    return _Usage(len(clips), scored_s - started_s, time.process_time() - scored_s, _peak_mb())


def _peak_mb() -> float:
    """`ru_maxrss` would count the parent's peak too."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def _write(source: Features, start_s: int, duration_s: int, scratch: Path) -> Path:
    """A stretch of the source, played again and again."""
    period_s = source.video.seconds
    replays, seconds = np.divmod(np.arange(start_s, start_s + duration_s), period_s)
    whole = {"video", "embedder", "object_names", "cuts_s", "pauses_s", "separate_image_embedding"}
    rows = {field.name: getattr(source, field.name)[seconds] for field in fields(source) if field.name not in whole}
    rows["picture_s"] += np.arange(duration_s) - seconds
    drifts = unit_rows(np.random.default_rng(0).normal(size=(replays[-1] + 1, source.embedding.shape[1])))
    rows["embedding"] = unit_rows(rows["embedding"] + _DRIFT * drifts[replays]).astype(source.embedding.dtype)

    def replayed(spans_s: Floats) -> Floats:
        moved_s = np.concatenate([spans_s + replay * period_s - start_s for replay in np.unique(replays)])
        inside: Floats = moved_s[(moved_s[:, 0] >= 0) & (moved_s[:, 1] < duration_s)]
        return inside

    video = source.video.model_copy(update={"duration_s": duration_s})
    features = replace(source, video=video, cuts_s=replayed(source.cuts_s), pauses_s=replayed(source.pauses_s), **rows)
    (path := scratch / f"{start_s}-{duration_s}.npz").write_bytes(features.to_bytes())
    return path
