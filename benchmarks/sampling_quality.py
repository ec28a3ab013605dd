"""What `auto` sampling costs against `full`: in scores, in the edges of clips, and in agreement with people."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import keyclip
from harness import measurement
from keyclip.arrays import Floats
from keyclip.schemas.summary import Clip
from keyclip.settings import load_settings
from keyclip_classifier.scoring.scorer import score_videos
from keyclip_classifier.scoring.trained_model import Model
from keyclip_classifier.selection.clip_spans import ClipSpan
from keyclip_classifier.selection.edge_snapping import without_slivers
from keyclip_classifier.training.classifiers import DEFAULT_CLASSIFIER
from keyclip_classifier.training.dataset import find_videos
from keyclip_classifier.training.evaluation import agreement, splits
from keyclip_cli.scorer_training import extract_examples, find_folds

_SAME_TIME_S = 0.002


def on_footage(videos: Sequence[Path], spacings_s: Sequence[int], scratch: Path) -> None:
    measurement.print_header("Video", "Keyframes, s", "Rank correlation", "Clips", "Edges on a cut", "Slivers")
    with keyclip.Engine() as engine:
        for spacing_s in spacings_s:
            for video in videos:
                copy = _with_keyframes(video, spacing_s, scratch)
                cuts_s = engine.extract_features(copy).cuts_s
                auto, full = (
                    engine.summarize(copy, sampling=sampling, captions=False, transcribe=False)
                    for sampling in ("auto", "full")
                )
                correlation = float(spearmanr(auto.videos[0].scores, full.videos[0].scores).statistic)
                counts = zip(_count_edges(auto.clips, cuts_s), _count_edges(full.clips, cuts_s), strict=True)
                measurement.print_row(
                    video.name, spacing_s, correlation, *(f"{ours} ({theirs})" for ours, theirs in counts)
                )
    print("\nCounts are for `auto`, and in brackets for `full`. The cuts are those that `full` finds.")


def on_ratings(dataset: Path, spacings_s: Sequence[int], scratch: Path) -> None:
    """Each fold's model is fitted on `full` features, as the shipped one is."""
    videos, settings = find_videos(dataset), load_settings()
    tested = {"`full`": extract_examples(videos, settings)}
    for spacing_s in spacings_s:
        copies = [replace(own, video=_with_keyframes(own.video, spacing_s, scratch)) for own in videos]
        tested[f"`auto`, keyframes every {spacing_s} s"] = extract_examples(copies, settings, "auto")
    models: dict[int, Model] = {}
    for training_set, held in splits(tested["`full`"], find_folds(dataset, videos, None)):
        models |= dict.fromkeys(held, training_set.fit_for_serving(DEFAULT_CLASSIFIER))
    scores = {
        name: [score_videos([example.features], models[index])[0].scores for index, example in enumerate(examples)]
        for name, examples in tested.items()
    }
    measurement.print_header("Sampling", "Tau", "AUC", "Mean rank correlation with `full`", "Lowest")
    for name, examples in tested.items():
        correlations = [spearmanr(*pair).statistic for pair in zip(scores[name], scores["`full`"], strict=True)]
        figures = (f"{figure:.4f}" for figure in agreement(examples, scores[name]))
        measurement.print_row(name, *figures, float(np.mean(correlations)), float(min(correlations)))


def _with_keyframes(video: Path, spacing_s: int, scratch: Path) -> Path:
    """As a camera writes them: at a steady pace, wherever the cuts are."""
    copy = scratch / f"{spacing_s}s" / f"{video.stem}.mp4"
    copy.parent.mkdir(exist_ok=True)
    picture = "-vf", "scale='2*trunc(min(iw,640)/2)':-2", "-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", 18
    keyframes = "-force_key_frames", f"expr:gte(t,n_forced*{spacing_s})", "-sc_threshold", 0
    measurement.ffmpeg("-i", video, *picture, *keyframes, copy)
    return copy


def _count_edges(clips: Sequence[Clip], cuts_s: Floats) -> tuple[int, int, int]:
    """The clips, their edges that lie on a cut, and the clips that show a flash of a neighbouring shot."""
    spans = [ClipSpan(0, clip.start_s, clip.end_s) for clip in clips]
    on_cuts = sum(int((np.abs(cuts_s[:, ::-1] - span.times_s) < _SAME_TIME_S).sum()) for span in spans)
    return len(spans), on_cuts, sum(without_slivers(span, cuts_s, 0) != span for span in spans)
