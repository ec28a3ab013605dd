"""Training, evaluating and studying, on a dataset whose labels need both sound and picture."""

import io
import json
import re
import shutil
import sys
import warnings

import numpy as np
import pytest

from keyclip.arrays import load_arrays, pack_arrays, runs
from keyclip.errors import KeyclipError
from keyclip.schemas import feature_columns
from keyclip_classifier.scoring.predictors import predict
from keyclip_classifier.scoring.scorer import SHIPPED_MODEL
from keyclip_classifier.scoring.trained_model import Model
from keyclip_classifier.training.classifier_study import run_study
from keyclip_classifier.training.classifiers import CLASSIFIERS
from keyclip_classifier.training.dataset import find_videos
from keyclip_classifier.training.evaluation import agreement, held_out_scores, splits
from keyclip_classifier.training.fitting import TrainingSet
from keyclip_classifier.training.study_report import render_report
from tests.support.synthetic_videos import hiss, panning, tone, write_video


def make_example(path, seed, with_sound=True):
    """Informative means red and beeping at once."""
    red, beeping = np.repeat(np.random.default_rng(seed).permutation([[0, 0], [0, 1], [1, 0], [1, 1]] * 2), 5, axis=0).T
    sound = np.concatenate([tone(1, 0.2, 900 if high else 200) for high in beeping]) + hiss(40, 0.01, seed)

    def picture(t):
        return panning(t, seed=seed) // 2 + np.uint8([120, 0, 0] if red[int(t)] else [0, 0, 120])

    # Lossless, so that what is learned does not depend on the version of an encoder.
    write_video(path, picture, 40, fps=2, sound=sound if with_sound else None, sound_codec="flac")
    wanted = runs((red & beeping).astype(bool))
    path.with_suffix(".csv").write_text("Start;End\n" + "".join(f"{start};0:{end:02d}\n" for start, end in wanted))
    return wanted


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    for seed in range(4):
        make_example(folder / f"{seed}.mp4", seed)
    return folder


@pytest.fixture(scope="module")
def examples(dataset, extract):
    return [labelled.example(extract(labelled.video)) for labelled in find_videos(dataset)]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_stored_arrays_predict_what_the_library_does(name):
    rng, kind = np.random.default_rng(0), CLASSIFIERS[name]
    rows = rng.normal(size=(1500, 6)).round(1 if "knn" not in name else 6).astype(np.float32)
    labels = rows[:, 0] * rows[:, 1] + rows[:, 2] > 0.5
    fitted = kind.make(**{key: values[0] for key, values in kind.grid.items()}).fit(rows[:300], labels[:300])
    expected = fitted.predict(rows) if kind.graded else fitted.predict_proba(rows)[:, 1]
    stored = load_arrays(io.BytesIO(pack_arrays(kind.to_arrays(fitted))))
    np.testing.assert_allclose(predict(kind.predictor, stored, rows), expected, atol=1e-4)


def test_a_trained_model_uses_all_224_columns_and_finds_its_moments_in_a_new_video(dataset, tmp_path, keyclip):
    assert keyclip("train", dataset, "-o", tmp_path / "mine").returncode == 0
    assert set(feature_columns.ALL) <= set(Model.load(tmp_path / "mine").description.columns)
    wanted = make_example(tmp_path / "new.mp4", 9)
    result = keyclip("summarize", "new.mp4", "--model", "mine", "--duration", "10", "--no-captions", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    clips = json.loads((tmp_path / "new.keyclip/summary.json").read_text())["clips"]
    assert clips
    assert all(any(start <= clip["keyframe"]["time_s"] < end for start, end in wanted) for clip in clips)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_classifier_learns_even_from_one_video(examples, name):
    model = TrainingSet(examples[:1]).fit_for_serving(name)
    assert agreement(examples[:1], [model.scores(model.tables([examples[0].features])[0])]).auc > 0.8


@pytest.mark.slow
def test_fused_features_beat_either_alone(dataset, tmp_path, keyclip):
    result = keyclip("study", dataset, "-o", tmp_path)
    assert result.returncode == 0, result.stderr
    study = json.loads((tmp_path / "study.json").read_text())
    auc = {(row["classifier"], row["features"]): row["auc"] for row in study["results"]}
    assert len(auc) == 6 * 6 + 1
    for name in ("balanced-forest", "xgboost", "logistic-regression"):
        assert auc[name, "fused"] > max(auc[name, "audio"], auc[name, "visual"]) + 0.05, name
    assert (len(study["top_features"]), len(study["filters"])) == (10, 5)
    assert (tmp_path / "study.html").read_text().count("<img") == 6


def test_a_missing_modality_is_not_measurable_and_names_stay_text(tmp_path, extract):
    for seed in range(2):
        make_example(tmp_path / f"{seed}.mp4", seed, with_sound=False)
    silent = [labelled.example(extract(labelled.video)) for labelled in find_videos(tmp_path)]
    study = run_study("<script>", silent, ["a", "b"], lambda fraction: None)
    assert {row.features for row in study.results} == {"none", "visual", "visual+embedding"}
    assert sorted(study.not_measurable) == ["audio", "audio+embedding", "fused", "fused+embedding"]
    page = render_report(study)
    assert (page.count("Not measurable"), "<script>" in page) == (4, False)


def test_no_model_is_scored_on_its_training_videos(examples):
    folds = list(splits(examples, list("abab")))
    assert sorted(sorted(held) for _, held in folds) == [[0, 2], [1, 3]]
    for training_set, held in folds:
        assert sorted(
            [example.name for example in training_set.examples] + [examples[index].name for index in held]
        ) == list("0123")


def test_evaluate_prints_the_held_out_agreement(dataset, examples, keyclip):
    expected = agreement(examples, held_out_scores(examples, list("0123"), "decision-tree", lambda: None))
    printed = keyclip("evaluate", dataset, "--classifier", "decision-tree").stdout.splitlines()[-1]
    assert printed == f"All: 4 videos, tau {expected.tau:.4f}, AUC {expected.auc:.4f}"


def test_a_dataset_with_a_gap_or_a_copy_is_refused(dataset, tmp_path, keyclip):
    folder = shutil.copytree(dataset, tmp_path / "set")
    shutil.copy(folder / "0.mp4", folder / "copy.MP4")
    assert re.fullmatch(r"Error: .*copy.MP4 has no labels.*\n", keyclip("evaluate", folder).stderr)
    shutil.copy(folder / "0.csv", folder / "Copy.CSV")
    assert "are the same video" in keyclip("evaluate", folder).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "newer Keyclip"),
        ({"feature_version": 3}, "newer Keyclip"),
        ({"columns": ["smell"]}, "column `smell`"),
        ({"predictor": "linear"}, "damaged"),
    ],
)
def test_a_model_that_cannot_be_served_is_refused(tmp_path, change, message):
    arrays = load_arrays(SHIPPED_MODEL)
    arrays["description"] = np.array(json.dumps(json.loads(arrays["description"].item()) | change))
    (tmp_path / "model").write_bytes(pack_arrays(arrays))
    with pytest.raises(KeyclipError, match=message):
        Model.load(tmp_path / "model")


def test_a_pickle_is_never_loaded(tmp_path):
    (tmp_path / "model").write_bytes(b"\x80\x04K\x01.")
    with pytest.raises(KeyclipError, match="not written by `keyclip train`"):
        Model.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["forest", "balanced-forest"])
def test_a_forests_threads_leave_the_warning_filters_alone(name):
    rows, filters, interval_s = np.random.default_rng(0).random((200, 5)), warnings.filters, sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        CLASSIFIERS[name].make().fit(rows, rows[:, 0] > 0.5)
    finally:
        sys.setswitchinterval(interval_s)
    assert warnings.filters is filters
