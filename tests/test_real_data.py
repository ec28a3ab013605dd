"""Checks on real footage. They run with `--real-data FOLDER`."""

import csv
import re

import numpy as np
import pytest


def table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def test_every_file_has_its_duration_and_aspect(real_data, summarize):
    for row in table(real_data / "expected.tsv"):
        if row["display_aspect"]:
            summary = summarize(real_data / row["file"])
            (video,) = summary.videos
            assert video.duration_s == pytest.approx(float(row["duration_s"]), abs=0.6), row["file"]
            assert video.width / video.height == pytest.approx(float(row["display_aspect"]), abs=0.005), row["file"]
            assert summary.clips or "black" in row["special"], row["file"]
            assert not any("damaged" in warning or "cut short" in warning for warning in summary.warnings), row["file"]


def test_captions_name_the_subject(real_data, summarize):
    rows = [row for row in table(real_data / "expected.tsv") if row["subject"]]
    texts = {row["subject"]: summarize(real_data / row["file"], captions=True).text for row in rows}
    missed = {subject: text for subject, text in texts.items() if not re.search(rf"\b({subject})", text.lower())}
    assert len(missed) <= 2, missed


def test_the_empty_scene_is_never_chosen(real_data, summarize):
    for row in table(real_data / "fixed-camera.tsv"):
        summary = summarize(real_data / row["file"])
        stretches_s = np.array([stretch.split("-") for stretch in row["empty_s"].split()], float)
        scores = np.array(summary.videos[0].scores)
        empty = np.array([any(start <= at + 0.5 <= end for start, end in stretches_s) for at in range(len(scores))])
        assert summary.clips
        assert not any(start <= clip.keyframe.time_s <= end for clip in summary.clips for start, end in stretches_s)
        assert scores[empty].mean() < scores[~empty].mean() / 2


def test_the_default_scorer_agrees_with_tvsums_raters(real_data, keyclip):
    result = keyclip("evaluate", real_data / "tvsum", "--folds", real_data / "tvsum-folds.tsv")
    tau, auc = re.search(r"All: 40 videos, tau (\S+), AUC (\S+)", result.stdout).groups()
    assert float(tau) >= 0.21
    assert float(auc) >= 0.75
