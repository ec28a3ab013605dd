"""Runs `train`, `evaluate` and `study`: extracts a dataset's features, and hands the classifier arrays."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from keyclip.arrays import Floats
from keyclip.engines.local.engine import FEATURES_STEP, LocalJob, local_engine
from keyclip.errors import KeyclipError
from keyclip.options import Options, Sampling
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file
from keyclip.storage.output_folder import OutputFolder, check_new_file
from keyclip_classifier.training.dataset import Example, LabelledVideo, assign_folds, find_videos
from keyclip_classifier.training.evaluation import agreement, held_out_scores
from keyclip_classifier.training.fitting import TrainingSet
from keyclip_classifier.training.ratings import Rated
from keyclip_cli.terminal import progress_bar, say, warn

_DEFAULT_CLASSIFIER = "forest"
_STUDY_FILES = ["study.html", "study.json"]


def train(dataset: Path, output: Path, classifier: str | None, sampling: Sampling, settings: Settings) -> None:
    check_new_file(output)
    videos = find_videos(dataset)
    if videos[0].is_transcript:
        from keyclip_cli import sentence_training  # It needs the speech worker's libraries.

        sentence_training.train(videos, output, classifier, settings)
        return
    examples, classifier = extract_examples(videos, settings, sampling), classifier or _DEFAULT_CLASSIFIER
    with progress_bar() as show:
        show("Fitting", 0)
        model = TrainingSet(examples).fit_for_serving(classifier)
    model.description.sampling = sampling
    with whole_file(output) as file:
        model.save(file)
    seconds = sum(example.features.video.seconds for example in examples)
    say(f"Wrote {output}: {classifier} on {len(model.description.columns)} columns, from {seconds} s of video.")


def evaluate(
    dataset: Path, classifier: str | None, folds_file: Path | None, sampling: Sampling, settings: Settings
) -> None:
    videos = find_videos(dataset)
    folds = find_folds(dataset, videos, folds_file)
    if videos[0].is_transcript:
        from keyclip_cli import sentence_training

        _report(*sentence_training.held_out_scores(videos, folds, classifier, settings), folds, "transcripts")
        return
    examples, classifier = extract_examples(videos, settings, sampling), classifier or _DEFAULT_CLASSIFIER
    with progress_bar() as show:
        done = count(1)
        show("Fitting", 0)
        scores = held_out_scores(examples, folds, classifier, lambda: show("Fitting", next(done) / len(set(folds))))
    _report(examples, scores, folds, "videos")


def _report(examples: Sequence[Rated], scores: Sequence[Floats], folds: Sequence[str], kind: str) -> None:
    for name in [*sorted(set(folds)), None]:
        held = [index for index, fold in enumerate(folds) if name in (fold, None)]
        figures = agreement([examples[index] for index in held], [scores[index] for index in held])
        tau, auc = ("not measurable" if figure is None else f"{figure:.4f}" for figure in figures)
        say(f"{f'Fold {name}' if name else 'All'}: {len(held)} {kind}, tau {tau}, AUC {auc}")


def study(dataset: Path, output: Path, folds_file: Path | None, settings: Settings) -> None:
    from keyclip_classifier.training.classifier_study import run_study
    from keyclip_classifier.training.study_report import render_report

    folder = OutputFolder(output, "study")
    folder.check(_STUDY_FILES)
    videos = find_videos(dataset)
    if videos[0].is_transcript:
        raise KeyclipError("invalid_dataset", "The study compares sound and picture. For transcripts, use `evaluate`.")
    folds = find_folds(dataset, videos, folds_file)
    examples = extract_examples(videos, settings)
    with progress_bar() as show:
        result = run_study(dataset.resolve().name, examples, folds, lambda fraction: show("Fitting", fraction))
    texts = dict(zip(_STUDY_FILES, (render_report(result), result.model_dump_json(indent=1)), strict=True))
    folder.write(_STUDY_FILES, lambda name: [texts[name].encode()])
    say(f"Wrote {output / _STUDY_FILES[0]} and {output / _STUDY_FILES[1]}")


def find_folds(dataset: Path, videos: list[LabelledVideo], folds_file: Path | None) -> list[str]:
    if folds_file is None and (beside := Path(f"{dataset.resolve()}-folds.tsv")).exists():
        say(f"Folds are from {beside}")
        folds_file = beside
    return assign_folds([labelled.video.stem for labelled in videos], folds_file, in_blocks=videos[0].is_transcript)


def extract_examples(videos: list[LabelledVideo], settings: Settings, sampling: Sampling = "full") -> list[Example]:
    by_content: dict[str, LabelledVideo] = {}
    examples: dict[Path, Example] = {}
    with local_engine(settings) as engine, progress_bar() as show:

        def jobs() -> Iterator[LocalJob]:
            for labelled in videos:
                try:
                    job = engine.job(labelled.video, Options(sampling=sampling), FEATURES_STEP)
                except KeyclipError as error:
                    raise KeyclipError(error.code, f"{labelled.video}: {error.detail}") from None
                # Copies in two folds would have a model scored on what it was trained on.
                if (first := by_content.setdefault(job.inputs.sources[0].fingerprint, labelled)) is not labelled:
                    detail = f"{first.video} and {labelled.video} are the same video. Merge their labels, by rater."
                    raise KeyclipError("invalid_dataset", detail)
                yield job

        for job in engine.run(jobs(), lambda _job: show("Extracting features", len(examples) / len(videos))):
            labelled = by_content[job.inputs.sources[0].fingerprint]
            if job.state.error:
                raise KeyclipError(job.state.error.code, f"{labelled.video}: {job.state.error.detail}")
            examples[labelled.video] = example = labelled.example(engine.features(job))
            for warning in example.features.video.warnings:
                warn(f"{labelled.video}: {warning}")
    return [examples[labelled.video] for labelled in videos]
