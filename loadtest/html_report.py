"""A study's report: its tables beside the paper's figures, and its plots. The tables are printed too."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

import jinja2
import numpy as np
from matplotlib.figure import Figure

from harness import measurement
from loadtest import paper_reference_values, report_plots
from loadtest.request_plan import LENGTHS_S, RequestPlan
from loadtest.request_results import SUCCEEDED, Level, RequestRow, column, levels_of, levels_with_gain, succeeded

REPORT_FILE = "report.html"


class Section(NamedTuple):
    title: str
    note: str
    table: list[list[str]]
    """Its first row is the header."""
    plots: dict[str, Figure]


def write_report(plan: RequestPlan, rows: Sequence[RequestRow], folder: Path) -> Path:
    rows = sorted(rows, key=lambda row: row.number)
    good, sections = succeeded(rows), []
    if good and plan.profile == "concurrent":
        sections.append(_users(levels_of(rows)))
    if good:
        sections.append(_requests(good, plan))
    if captioned := [row for row in good if row.captions]:
        sections.append(_beam_widths(captioned))
    failures = Counter(row.outcome for row in rows if row.outcome != SUCCEEDED)
    tally = f"{len(rows)} requests: {len(good)} succeeded, and {failures.total()} failed"
    tally += "".join(f" ({count} {code})" for code, count in failures.most_common())
    tally += f". Uploads refused with 429, and sent again: {sum(row.refusals for row in rows)}."

    for section in sections:
        print()
        measurement.print_header(*section.table[0])
        for cells in section.table[1:]:
            measurement.print_row(*cells)
        for name, figure in section.plots.items():
            figure.savefig(folder / name)
    print(f"\n{tally}")
    template = jinja2.Template(files(__package__).joinpath("report_template.html").read_text("utf-8"), autoescape=True)
    page = template.render(plan=plan, shortest_s=LENGTHS_S[plan.profile][0], tally=tally, sections=sections)
    (folder / REPORT_FILE).write_text(page, "utf-8")
    return folder / REPORT_FILE


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}" if value < 1 else f"{value:.2f}"


def _mean(rows: Sequence[RequestRow], name: str) -> str:
    return _number(fmean(values)) if (values := column(rows, name)) else "not measured"


def _requests(rows: Sequence[RequestRow], plan: RequestPlan) -> Section:
    table = [["Measure", "Mean", "SD", "Most", "Paper's mean", "Paper's SD", "Paper's most"]]
    for name, (title, theirs) in paper_reference_values.MEASURES.items():
        values = column(rows, name)
        ours = stdev(values) if len(values) > 1 else None, max(values, default=None)
        table.append([title, _mean(rows, name), *map(_number, (*ours, *theirs))])
    note = (
        f"Of the successful requests. The paper made {paper_reference_values.SETUP}, "
        "with other models and no render stage. "
        "CPU, GPU and memory are the whole machine's, as means over each request."
    )
    # Bars would make a race of videos that differ thirtyfold in length.
    stages = report_plots.by_stage(rows, beside_paper=plan.profile == "paper")
    return Section("Requests", note, table, {"requests.png": report_plots.per_request(rows), "stages.png": stages})


def _beam_widths(rows: Sequence[RequestRow]) -> Section:
    widths = sorted({row.beam_width for row in rows})
    groups = {width: [row for row in rows if row.beam_width == width] for width in widths}
    table = [["Beam width", "Requests", "Words", "Time, s", "Paper's words", "Paper's time, s"]]
    for width, group in groups.items():
        ours = _mean(group, "caption_words"), _mean(group, "one_caption_s")
        theirs = paper_reference_values.CAPTION_WORDS[width], paper_reference_values.CAPTION_S[width]
        table.append([str(width), str(len(group)), *ours, *map(_number, theirs)])
    note = "Means for one caption. Width 1 is greedy decoding. A request has one width, so each has other videos."
    return Section("Captions", note, table, {"captions.png": report_plots.by_beam_width(groups)})


def _users(levels: Sequence[Level]) -> Section:
    table = [["Users", "Requests", "Failed", "429s", "Jobs a second", "Median, s", "95th percentile, s", "CPU, %"]]
    for level in levels:
        times_s = column(succeeded(level.rows), "total_s")
        counts = level.users, len(level.rows), len(level.rows) - len(times_s), sum(row.refusals for row in level.rows)
        spread_s = np.percentile(times_s, [50, 95]).tolist() if times_s else [None, None]
        figures = map(_number, (level.jobs_per_s, *spread_s))
        table.append([*map(str, counts), *figures, _mean(level.rows, "cpu_percent")])
    if (last := levels_with_gain(levels)[-1]) is levels[-1]:
        note = f"Throughput still rose up to {last.users} at once, so saturation is not shown. Make more requests."
    else:
        note = f"The server is saturated by {last.users} at once: more users add under a tenth to its throughput."
    return Section("Users", note, table, {"users.png": report_plots.by_users(levels)})
