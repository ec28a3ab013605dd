"""The `train`, `evaluate` and `study` commands, for the models that score seconds and sentences."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from typer import Argument, Option

Dataset = Annotated[
    Path,
    Argument(
        metavar="DATASET", help="A folder of videos or of transcripts, each with its labels in a CSV of the same name."
    ),
]
Folds = Annotated[
    Path | None,
    Option(
        metavar="FILE.tsv",
        help="Columns `video` and `fold`: which videos are held out together.",
        show_default="DATASET-folds.tsv, else four folds",
    ),
]
SamplingOption = Annotated[
    Literal["auto", "full"],
    Option(metavar="HOW", help="full, or auto as in `summarize`. A model from full is always used with full."),
]
Trainable = Literal[
    "forest", "naive-bayes", "knn", "logistic-regression", "decision-tree", "balanced-forest", "xgboost"
]
_TRAINABLE = ", ".join(get_args(Trainable))
_DEFAULTS = "forest, or for transcripts logistic-regression"


def train(
    dataset: Dataset,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A new file, for `summarize --model`.")],
    classifier: Annotated[
        Trainable | None, Option(metavar="NAME", help=f"One of {_TRAINABLE}.", show_default=_DEFAULTS)
    ] = None,
    sampling: SamplingOption = "full",
) -> None:
    """Fit a model to your own labels.

    Examples:
      keyclip train labelled/ -o mine.npz
      keyclip summarize ride.mp4 --model mine.npz
      keyclip train transcripts/ -o sentences.npz
    """
    from keyclip.install.extras import install_extra
    from keyclip.settings import load_settings

    install_extra("train")
    from keyclip_cli import scorer_training

    scorer_training.train(dataset, output, classifier, sampling, load_settings())


def evaluate(
    dataset: Dataset,
    classifier: Annotated[
        Literal[Trainable, "label-free"] | None,
        Option(metavar="NAME", help=f"One of {_TRAINABLE}, or label-free.", show_default=_DEFAULTS),
    ] = None,
    folds: Folds = None,
    sampling: SamplingOption = "full",
) -> None:
    """Measure how well a classifier's scores agree with the labels of videos that it has not seen.

    Examples:
      keyclip evaluate labelled/
      keyclip evaluate labelled/ --classifier xgboost
    """
    from keyclip.install.extras import install_extra
    from keyclip.settings import load_settings

    install_extra("train")
    from keyclip_cli import scorer_training

    scorer_training.evaluate(dataset, classifier, folds, sampling, load_settings())


def study(
    dataset: Dataset,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="For study.html and study.json.")],
    folds: Folds = None,
) -> None:
    """Compare the paper's six classifiers on sound, picture and both.

    Examples:
      keyclip study labelled/ -o report
    """
    from keyclip.install.extras import install_extra
    from keyclip.settings import load_settings

    install_extra("train")
    from keyclip_cli import scorer_training

    scorer_training.study(dataset, output, folds, load_settings())
