"""A dataset: a folder of videos, or of transcripts, each with a label file of the same name."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from keyclip.arrays import Floats
from keyclip.errors import KeyclipError
from keyclip.file_suffixes import TRANSCRIPT_SUFFIXES, VIDEO_SUFFIXES
from keyclip.schemas.features import Features
from keyclip.schemas.label_file_reader import Label, read_labels
from keyclip_classifier.scoring import model_inputs
from keyclip_classifier.time_series import standardise
from keyclip_classifier.training.ratings import Rated, Ratings, rate_seconds

_DEFAULT_FOLDS = 4


@dataclass(frozen=True)
class LabelledVideo:
    video: Path
    """Or its transcript, in a dataset of those."""
    label_file: Path
    labels: list[Label]

    @property
    def is_transcript(self) -> bool:
        return self.video.suffix.lower() in TRANSCRIPT_SUFFIXES

    def example(self, features: Features) -> Example:
        return Example(self.video.stem, features, rate_seconds(self.label_file, self.labels, features.video.seconds))


@dataclass(frozen=True)
class Example:
    name: str
    features: Features
    ratings: Ratings

    @cached_property
    def measured(self) -> model_inputs.Table:
        return model_inputs.measured_columns([self.features])[0]

    @property
    def target(self) -> Floats:
        """Scores compare only within a video. Votes say outright whether a second is wanted."""
        mean = self.ratings.mean
        return standardise(mean) if self.ratings.scored else 2 * mean / max(float(mean.max()), 1e-9)

    @property
    def has_sound(self) -> bool:
        return self.features.video.audio is not None and self.features.video.audio.peak > 0


def find_videos(folder: Path) -> list[LabelledVideo]:
    """Pair videos with labels, and read all labels, so that a mistake shows before any video is decoded.

    In a folder with transcripts and no video, the transcripts take their place.
    """
    by_stem = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith((".", "~$")):
            by_stem[path.stem.casefold()].append(path)
    present = {path.suffix.lower() for paths in by_stem.values() for path in paths}
    is_transcripts = present & TRANSCRIPT_SUFFIXES and present.isdisjoint(VIDEO_SUFFIXES)
    kind, suffixes = ("transcript", TRANSCRIPT_SUFFIXES) if is_transcripts else ("video", VIDEO_SUFFIXES)
    found = []
    for stem, paths in by_stem.items():
        videos = [path for path in paths if path.suffix.lower() in suffixes]
        # Both `ride.csv` and `ride.mp4.csv` label `ride.mp4`.
        nearby = [*paths, *(path for video in videos for path in by_stem.get(video.name.casefold(), []))]
        label_files = [path for path in nearby if path.suffix.lower() == ".csv"]
        if len(videos) > 1 or len(label_files) > 1:
            raise _invalid(f"{folder} has several {kind}s or label files named {paths[0].stem}. Keep one of each.")
        if videos and not label_files:
            raise _invalid(f"{videos[0]} has no labels. Add {videos[0].stem}.csv, or move the {kind} away.")
        if label_files and not videos and Path(stem).suffix not in suffixes:
            raise _invalid(f"{label_files[0]} has no {kind} of the same name. Add it, or move the file away.")
        if videos:
            found.append(LabelledVideo(videos[0], label_files[0], read_labels(label_files[0])))
    if not found:
        raise _invalid(f"{folder} holds no video with a CSV of the same name, and no such transcript.")
    return found


def assign_folds(names: Sequence[str], folds_file: Path | None, *, in_blocks: bool = False) -> list[str]:
    """Each video's fold: from a tab-separated file with the columns `video` and `fold`, or dealt out in turn.

    `in_blocks` keeps neighbouring names together, such as those of one series of meetings.
    """
    if folds_file is None and in_blocks:
        folds = [str(index * min(_DEFAULT_FOLDS, len(names)) // len(names)) for index in range(len(names))]
    elif folds_file is None:
        folds = [str(index % _DEFAULT_FOLDS) for index in range(len(names))]
    else:
        lines = folds_file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        listed = {row.get("video"): row.get("fold") for row in csv.DictReader(lines, delimiter="\t")}
        if missing := [name for name in names if not listed.get(name)]:
            raise _invalid(f"{folds_file} gives no fold for {missing[0]}. It needs tab-separated `video` and `fold`.")
        folds = [str(listed[name]).strip() for name in names]
    if len(set(folds)) < 2:
        raise _invalid("Measuring needs two folds or more, and so two videos: no model is scored on its own.")
    return folds


def check_learnable(examples: Sequence[Rated]) -> None:
    informative = np.concatenate([example.ratings.informative for example in examples])
    if informative.all() or not informative.any():
        names = ", ".join(example.name for example in examples[:5])
        raise _invalid(f"The labels of {names} rate every second alike, so there is nothing to learn from them.")


def _invalid(detail: str) -> KeyclipError:
    return KeyclipError("invalid_dataset", detail)
