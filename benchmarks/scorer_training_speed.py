"""Times `train`, `evaluate` and `study` on a few videos of a dataset, and on all of it."""

from pathlib import Path

from harness import measurement
from keyclip_classifier.training.dataset import find_videos

_FEW_VIDEOS = 4


def run(dataset: Path, scratch: Path) -> None:
    videos = [labelled.video for labelled in find_videos(dataset)]
    (few := scratch / "few").mkdir()
    for video in videos[:_FEW_VIDEOS]:
        for file in video, video.with_suffix(".csv"):
            (few / file.name).symlink_to(file.resolve())
    measurement.command_s("evaluate", dataset, "--classifier=label-free")  # Caches the features.
    measurement.print_header("Videos", "train, s", "evaluate, s", "study, s")
    for count, folder in (_FEW_VIDEOS, few), (len(videos), dataset):
        measurement.print_row(
            count,
            measurement.command_s("train", folder, "-o", scratch / f"{count}.npz"),
            measurement.command_s("evaluate", folder),
            measurement.command_s("study", folder, "-o", scratch / f"study-{count}"),
        )
