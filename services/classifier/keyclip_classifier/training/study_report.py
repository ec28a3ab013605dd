"""A study as one self-contained HTML page."""

import base64
import io
from importlib.resources import files

import jinja2
import numpy as np
from matplotlib.figure import Figure

from keyclip_classifier.training.classifier_study import FEATURE_SETS, RANDOM, ClassifierResult, Study
from keyclip_classifier.training.classifiers import CLASSIFIERS

_TITLES = {name: kind.title for name, kind in CLASSIFIERS.items()} | {RANDOM: "Random baseline"}


def render_report(study: Study) -> str:
    template = jinja2.Template(files(__package__).joinpath("study_report.html").read_text("utf-8"), autoescape=True)
    results = {
        name: [result for result in study.results if result.features == name or result.classifier == RANDOM]
        for name in FEATURE_SETS
        if name not in study.not_measurable
    }
    plots = {name: _roc_plot(rows) for name, rows in results.items()}
    page: str = template.render(study=study, feature_sets=FEATURE_SETS, results=results, plots=plots, titles=_TITLES)
    return page


def _roc_plot(results: list[ClassifierResult]) -> str:
    figure = Figure(figsize=(4.6, 4.4), layout="constrained")
    axes = figure.subplots()
    for result in results:
        style = {"color": "grey", "linestyle": "--"} if result.classifier == RANDOM else {}
        label = f"{_TITLES[result.classifier]} ({result.auc:.3f})"
        axes.plot(np.linspace(0, 1, len(result.roc)), result.roc, label=label, linewidth=1.3, **style)  # type: ignore[arg-type]
    axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.01))
    axes.legend(loc="lower right", fontsize=8, title="AUC", title_fontsize=8)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
