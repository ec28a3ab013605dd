"""The AMI and ICSI meetings, with people's summaries, topics and questions, and which of them are held out."""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from keyclip.media.video_info import Span

HELD_OUT_SERIES = ("ES2003", "ES2008", "ES2013", "IS1000", "IS1005", "IS1009", "TS3007", "TS3012")
"""Every fourth of AMI's. No shipped model or threshold has learned from them."""
ICSI_TUNING_SERIES = "Bmr"
"""No model is fitted on ICSI. These, and every other meeting of the rest, helped to settle how passages are chosen."""
EDGE_TOLERANCE_S = 30


@dataclass(frozen=True)
class Meeting:
    transcript: Path
    topics: list[tuple[Span, str]]
    questions: list[tuple[str, list[Span]]]
    """Each with the stretches that answer it."""

    @property
    def label_file(self) -> Path:
        return self.transcript.with_suffix(".csv")

    def topic_edges_s(self, duration_s: float) -> list[float]:
        """Edges that lie close together count as one, and those near the meeting's ends are left out."""
        edges_s: list[float] = []
        for edge_s in sorted(edge_s for span_s, _ in self.topics for edge_s in span_s):
            if (edges_s or [0])[-1] + EDGE_TOLERANCE_S < edge_s < duration_s - EDGE_TOLERANCE_S:
                edges_s.append(edge_s)
        return edges_s


def read_meetings(folder: Path) -> dict[str, list[Meeting]]:
    """By part: `training`, `held-out`, `icsi-tuning` and `icsi`. The folder has `ami/`, `icsi/` and two tables."""
    topics, questions = defaultdict(list), defaultdict(list)
    for row in _rows(folder / "topics.tsv"):
        topics[row["meeting"]].append(((float(row["start_s"]), float(row["end_s"])), row["title"]))
    for row in _rows(folder / "queries.tsv"):
        questions[row["meeting"]].append((row["query"], _spans_s(row["spans_s"])))
    parts: dict[str, list[Meeting]] = {"training": [], "held-out": [], "icsi-tuning": [], "icsi": []}
    for path in sorted(folder.glob("*/*.vtt")):
        parts[_part_of(path)].append(Meeting(path, topics[path.stem], questions[path.stem]))
    parts["icsi-tuning"] += parts["icsi"][::2]
    del parts["icsi"][::2]
    return parts


def _part_of(path: Path) -> str:
    if path.parent.name == "icsi":
        return "icsi-tuning" if path.stem.startswith(ICSI_TUNING_SERIES) else "icsi"
    return "held-out" if path.stem.startswith(HELD_OUT_SERIES) else "training"


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def _spans_s(text: str) -> list[Span]:
    return [(float(start), float(end)) for start, end in re.findall(r"([\d.]+)-([\d.]+)", text)]
