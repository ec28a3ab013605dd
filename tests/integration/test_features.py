"""The 224 features have their right values."""

import io
import math
import subprocess
import sys

import numpy as np
import pytest

from keyclip.media.frame_reader import FrameReader
from keyclip.models.image_encoder import ImageEncoder
from keyclip.models.registry import load_model
from keyclip.schemas import feature_columns
from keyclip.schemas.features import Features
from keyclip.settings import Settings
from keyclip_features.audio import measure_audio
from keyclip_features.chunk_join import join_chunks
from keyclip_features.visual_features import VisionModels, measure_picture, working_size
from tests.support.reader_shortcuts import Reading
from tests.support.reference_audio_features import reference_features, whole_file_call
from tests.support.synthetic_videos import RATE_HZ, flat, panning, texture, write_video


def test_audio_features_equal_one_whole_file_call(tmp_path, extract):
    pcm, expected, names = reference_features()
    features = extract(write_video(tmp_path / "talk.mkv", panning, 17.4, sound=pcm / 32_768, sound_codec="pcm_s16le"))
    assert len(features.video.chunk_starts_s) > 2
    assert feature_columns.ALL[:136] == names
    assert features.matrix.shape == (18, 224)
    np.testing.assert_allclose(features.matrix[:, :136], expected, rtol=0, atol=1e-6)


def test_no_sound_gives_the_features_of_silence(tmp_path, extract):
    features = extract(write_video(tmp_path / "mute.mp4", panning, 3))
    np.testing.assert_allclose(features.matrix[:, :136], whole_file_call(np.zeros(3 * RATE_HZ, np.int16))[0], atol=1e-6)


def test_chunked_and_unchunked_runs_agree(tour, extract):
    chunked, reading = extract(tour), Reading(tour)
    seconds = range(reading.video.seconds)
    reader = FrameReader(reading.file, reading.video)
    arrays, _ = measure_picture(
        reader.samples(0, seconds.stop, working_size(reading.video)),
        seconds,
        VisionModels(*(load_model(name, Settings()) for name in ("detector", "image_encoder", "embedder"))),
        "full",
        reader.keep_alive,
    )
    arrays["damaged_s"] = np.zeros((0, 2))
    arrays |= measure_audio(io.BytesIO(reading.sound), reading.video.audio, seconds)
    unchunked = join_chunks([arrays], reading.video, chunked.embedder, chunked.object_names)
    assert len(chunked.video.chunk_starts_s) > 4
    for name in Features.__dataclass_fields__.keys() - {
        "video",
        "embedder",
        "object_names",
        "separate_image_embedding",
    }:
        np.testing.assert_allclose(getattr(chunked, name), getattr(unchunked, name), atol=1e-6, err_msg=name)


def test_colour_channels_are_not_swapped(tmp_path, extract):
    features = extract(write_video(tmp_path / "orange.mp4", lambda t: flat((240, 110, 10)), 2))
    assert [features.column(name)[0] for name in ("hist_r7", "hist_g3", "hist_b0")] == [1, 1, 1]


@pytest.mark.parametrize("fps", [3, 10, 30])
def test_a_pan_of_known_speed_at_any_frame_rate(tmp_path, extract, fps):
    features = extract(write_video(tmp_path / "pan.mp4", lambda t: panning(t, px_per_s=30), 4, fps=fps))
    share_per_sample = 30 * 0.2 / math.hypot(320, 180)
    assert features.column("mag_mean")[1:] == pytest.approx(share_per_sample, rel=0.06)
    assert (features.column("mag_std")[1:] < share_per_sample / 2).all()
    assert (features.column("tilt_pan_confidences")[1:] > share_per_sample / 4).all()
    assert len(features.cuts_s) == 0


def test_a_still_picture_has_no_motion(tmp_path, extract):
    features = extract(write_video(tmp_path / "still.mp4", lambda t: texture(), 3))
    assert features.column("mag_mean").max() < 1e-4
    assert features.column("frame_value_diff").max() < 1e-3


def test_cuts_at_known_times_give_the_shot_lengths(tour, extract):
    features = extract(tour)
    assert features.cuts_s == pytest.approx(np.array([[11.8, 12], [23.8, 24]]))
    assert features.column("shot_durations") == pytest.approx(12)
    assert sorted(np.argsort(features.column("frame_value_diff"))[-2:]) == [12, 24]


def test_a_cut_between_shots_of_one_brightness_is_found(tmp_path, extract):
    features = extract(write_video(tmp_path / "cut.mp4", lambda t: panning(t, 10, seed=int(t >= 3)), 10))
    assert features.column("shot_durations") == pytest.approx([3] * 3 + [7] * 7)


def test_the_face_and_the_person_are_found_in_their_own_shot_only(tour, extract):
    features = extract(tour)
    faces, people = features.column("frontal_faces_num"), features.column("person_area_ratio")
    assert (np.median(faces[12:24]), faces[24:].max()) == (1, 0)
    assert 0.05 < np.median(features.column("fronatl_faces_ratio")[12:24]) < 0.5
    assert (people[12:24] > 0.2).all()
    assert (features.column("person_confidence")[12:24] > 0.7).all()
    assert np.r_[people[:12], people[24:]].max() < 0.05


def test_embeddings_are_alike_within_a_shot_and_unlike_across(tour, extract):
    embedding = extract(tour).embedding.astype(float)
    assert embedding[13] @ embedding[22] > 0.86 > 0.71 > embedding[13] @ embedding[30]


def test_openvino_loads_without_its_telemetry():
    check = "import keyclip.models.openvino_model, openvino.tools.ovc.telemetry_utils as t; print(t.tm.__name__)"
    assert (
        "telemetry_stub"
        in subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout
    )


def test_an_upright_picture_is_measured_after_the_cache_is_deleted(tmp_path):
    (tmp_path / "models").symlink_to(Settings().cache_dir / "models")
    network = ImageEncoder(Settings(cache_dir=tmp_path))
    (tmp_path / "models").unlink()
    assert np.isfinite(network(np.zeros((320, 180, 3), np.uint8))).all()
