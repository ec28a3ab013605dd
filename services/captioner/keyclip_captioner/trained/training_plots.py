"""The loss by epoch, and the attention by word: the paper's figures 6 and 7."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from keyclip.arrays import Floats
from keyclip_captioner.figure_png import as_png
from keyclip_captioner.trained.checkpoints import TrainingProgress

_PANEL_PX = 200
_MAX_COLUMNS = 7
_DIMMEST = 0.25


def plot_loss(progress: TrainingProgress) -> bytes:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    numbers = range(1, len(progress.epochs) + 1)
    axes.plot(numbers, [epoch.loss for epoch in progress.epochs], ".-", label="Training")
    if held_out := [epoch.held_out_loss for epoch in progress.epochs if epoch.held_out_loss is not None]:
        axes.plot(numbers, held_out, ".-", label="Held out")
        axes.axvline(progress.best_epoch, color="grey", linestyle=":", label="Kept")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Epoch", ylabel="Cross-entropy per token", ylim=(0, None))
    axes.legend()
    return as_png(figure)


def plot_attention(picture: Image.Image, words: Sequence[str], maps: Floats) -> bytes:
    """The picture, then a panel per word, bright where the attention is."""
    shown = picture.copy()
    shown.thumbnail((2 * _PANEL_PX, 2 * _PANEL_PX))
    rows = math.ceil((len(words) + 1) / _MAX_COLUMNS)
    columns = math.ceil((len(words) + 1) / rows)
    panel_in = np.array(shown.size) / max(shown.size) * _PANEL_PX / 100
    figure = Figure(figsize=(columns * max(panel_in[0], 1), rows * (panel_in[1] + 0.35)), layout="constrained")
    for index, (word, shares) in enumerate(zip(["", *words], [np.ones((1, 1)), *maps], strict=True)):
        light = Image.fromarray((shares / shares.max()).astype(np.float32)).resize(
            shown.size, Image.Resampling.BILINEAR
        )
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.imshow((np.asarray(shown) * (_DIMMEST + (1 - _DIMMEST) * np.asarray(light))[..., None]).astype(np.uint8))
        axes.set_title(word, parse_math=False)
        axes.set_axis_off()
    return as_png(figure)
