"""A model that 0.1.0 trained reads DINOv2's embedding, which is as wide as the default one."""

import numpy as np
import pytest

from keyclip import Engine, KeyclipError
from keyclip.settings import DEFAULT_IMAGE_TEXT_MODEL
from keyclip_classifier.scoring.scorer import score_videos
from keyclip_classifier.scoring.trained_model import Model
from tests.support.stored_samples import STORED
from tests.support.synthetic_videos import panning, write_video

OLD_MODEL = STORED / "model-1.npz"


def test_it_scores_with_its_own_embedder_and_no_setting_and_queries_still_work(tour, extract):
    with Engine(model=str(OLD_MODEL)) as engine:
        features = engine.extract_features(tour)
        assert engine.summarize(tour, captions=False).clips
        found = engine.summarize(tour, query="an orange flower", captions=False).clips
    assert features.embedder.startswith("facebook/dinov2-small")
    assert np.abs((features.embedding * features.image_embedding).sum(axis=1)).max() < 0.3
    np.testing.assert_array_equal(features.image_embedding, extract(tour).embedding)
    assert found
    assert all(clip.start_s >= 24 for clip in found)


def test_features_of_another_embedder_are_refused(tour, extract):
    with pytest.raises(KeyclipError, match="another embedder, facebook/dinov2-small, and not with google/siglip"):
        score_videos([extract(tour)], Model.load(OLD_MODEL))


def test_a_features_file_names_its_embedder_and_its_version(tour, keyclip, tmp_path):
    assert keyclip("features", tour, "-o", tmp_path / "features.npz").returncode == 0
    stored = np.load(tmp_path / "features.npz")
    assert (stored["embedder"], stored["version"], stored["embedding"].shape) == (
        DEFAULT_IMAGE_TEXT_MODEL,
        2,
        (36, 768),
    )


def test_it_gets_the_full_sampling_that_it_was_trained_on(tmp_path):
    video = write_video(tmp_path / "pan.mp4", panning, 64)
    with Engine(model=str(OLD_MODEL)) as engine:
        features = engine.extract_features(video, sampling="auto")
    assert len(set(features.picture_s)) == 64
