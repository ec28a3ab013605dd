from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Dataset = Annotated[Path, Argument(metavar="DATASET", help="A folder of videos, each with a CSV of the same name.")]
Folds = Annotated[
    Path | None,
    Option(metavar="FILE.tsv", help="Each `video`'s `fold`.", show_default="DATASET-folds.tsv, else four folds"),
]
Trainable = Literal[
    "forest", "naive-bayes", "knn", "logistic-regression", "decision-tree", "balanced-forest", "xgboost"
]


def train(
    dataset: Dataset,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="A new file, for --model.")],
    classifier: Annotated[Trainable, Option(help="The default forest, or one of the paper's six.")] = "forest",
) -> None:
    """Fit a model to your own labels."""
    from keyclip.settings import load_settings
    from keyclip_cli import scorer_training

    scorer_training.train(dataset, output, classifier, load_settings())


def evaluate(
    dataset: Dataset,
    classifier: Annotated[Literal[Trainable, "label-free"], Option(help="Refitted in each fold.")] = "forest",
    folds: Folds = None,
) -> None:
    """Measure how well a classifier's scores agree with the labels of videos that it has not seen."""
    from keyclip.settings import load_settings
    from keyclip_cli import scorer_training

    scorer_training.evaluate(dataset, classifier, folds, load_settings())


def study(
    dataset: Dataset,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="For study.html and study.json.")],
    folds: Folds = None,
) -> None:
    """Compare the paper's six classifiers on sound, picture and both."""
    from keyclip.settings import load_settings
    from keyclip_cli import scorer_training

    scorer_training.study(dataset, output, folds, load_settings())
