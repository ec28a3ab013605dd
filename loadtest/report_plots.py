"""The paper's plots (its figures 13 to 15), and throughput by users. Each takes the successful requests."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from loadtest import paper_reference_values
from loadtest.request_results import STAGES, Level, RequestRow, column, succeeded

_USE = {"cpu_percent": "CPU", "gpu_percent": "GPU", "memory_percent": "Memory"}


def _figure(height: float) -> Figure:
    return Figure(figsize=(11, height), dpi=110, layout="constrained")


def _finish(axes: Axes, **labels: object) -> None:
    axes.set(**labels)
    axes.grid(alpha=0.25)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize=9, ncols=3, loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderpad=0)


def per_request(rows: Sequence[RequestRow]) -> Figure:
    server_mb = column(rows, "server_mb")
    figure = _figure(10 if server_mb else 8)
    rate, total, use, *_ = panels = figure.subplots(4 if server_mb else 3, sharex=True)

    def draw(axes: Axes, name: str, label: str | None = None) -> None:
        if shown := [row for row in rows if getattr(row, name) is not None]:
            axes.plot(column(shown, "number"), column(shown, name), ".-", markersize=3, linewidth=0.6, label=label)

    for axes, name, title in (rate, "rps", "RPS (1 / total time)"), (total, "total_s", "Total time, s"):
        draw(axes, name)
        mean = fmean(column(rows, name))
        axes.axhline(mean, color="tab:red", linewidth=1, label=f"Mean {mean:.3g}")
        _finish(axes, ylabel=title, ylim=(0, 1.08 * max(column(rows, name))))
    for name, label in _USE.items():
        draw(use, name, label)
    _finish(use, ylabel="Use of the machine, %", ylim=(0, 104))
    if server_mb:
        draw(panels[3], "server_mb")
        _finish(panels[3], ylabel="The server's memory, MB", ylim=(0, 1.08 * max(server_mb)))
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[-1].set_xlabel("Request")
    return figure


def by_stage(rows: Sequence[RequestRow], *, beside_paper: bool) -> Figure:
    figure = _figure(4.2)
    means, spreads = figure.subplots(1, 2, sharey=True)
    times_s = {stage: values for stage in STAGES if (values := column(rows, f"{stage}_s"))}
    places = np.arange(len(times_s))
    series = {"Keyclip": ("tab:blue", [fmean(values) for values in times_s.values()])}
    if beside_paper:
        series["The paper"] = (
            "0.7",
            [paper_reference_values.MEASURES[f"{stage}_s"][1].mean or np.nan for stage in times_s],
        )
    for index, (name, (colour, means_s)) in enumerate(series.items()):
        bars = means.barh(places + 0.4 * index - 0.2 * beside_paper, means_s, 0.4, color=colour, label=name)
        means.bar_label(bars, fmt="%.3g", padding=3, fontsize=8)
    means.margins(x=0.1)
    spreads.boxplot(list(times_s.values()), positions=places, orientation="horizontal", flierprops={"markersize": 2})
    means.set_yticks(places, list(times_s))
    means.invert_yaxis()
    _finish(means, xlabel="Mean time, s")
    _finish(spreads, xlabel="Time of each request, s", xscale="log")
    return figure


def by_beam_width(groups: dict[int, list[RequestRow]]) -> Figure:
    figure = _figure(3.8)
    lengths, times, both = figure.subplots(1, 3)
    words = [column(rows, "caption_words") for rows in groups.values()]
    times_s = [column(rows, "one_caption_s") for rows in groups.values()]
    for axes, values, theirs, title in (
        (lengths, words, paper_reference_values.CAPTION_WORDS, "Words in a caption"),
        (times, times_s, paper_reference_values.CAPTION_S, "Time for a caption, s"),
    ):
        axes.boxplot(values, tick_labels=list(map(str, groups)), flierprops={"markersize": 2})
        axes.plot(range(1, len(groups) + 1), list(map(theirs.get, groups)), "D", color="0.6", label="The paper's mean")
        _finish(axes, xlabel="Beam width", ylabel=title, ylim=(0, 1.1 * axes.get_ylim()[1]))
    for name, colour, points in (
        ("Keyclip", "tab:blue", [(fmean(took), fmean(said)) for took, said in zip(times_s, words, strict=True)]),
        (
            "The paper",
            "0.6",
            [
                (paper_reference_values.CAPTION_S[width], paper_reference_values.CAPTION_WORDS[width])
                for width in groups
            ],
        ),
    ):
        both.plot(*zip(*points, strict=True), "o-", color=colour, label=name)
        for width, point in zip(groups, points, strict=True):
            both.annotate(str(width), point, xytext=(5, -11), textcoords="offset points", fontsize=9)
    both.margins(0.15)
    _finish(both, xlabel="Mean time for a caption, s", ylabel="Mean words, by beam width")
    return figure


def by_users(levels: Sequence[Level]) -> Figure:
    figure = _figure(3.8)
    rate, total = figure.subplots(1, 2, sharex=True)
    users = [level.users for level in levels]
    rate.plot(users, [level.jobs_per_s for level in levels], "o-")
    for share, label in (50, "Median"), (95, "95th percentile"):
        times_s = [np.percentile(column(succeeded(level.rows), "total_s") or [np.nan], share) for level in levels]
        total.plot(users, times_s, "o-", label=label)
    rate.set_xscale("log", base=2)
    rate.set_xticks(users, list(map(str, users)))
    for axes, title in (rate, "Jobs a second"), (total, "Total time, s"):
        _finish(axes, xlabel="Users", ylabel=title, ylim=(0, 1.1 * axes.get_ylim()[1]))
    return figure
