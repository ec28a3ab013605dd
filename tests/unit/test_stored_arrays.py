"""Features and speech open whole from a released data folder, and are written again under the same names."""

import io
import json
import tarfile

import numpy as np

from keyclip.arrays import load_arrays
from keyclip.schemas.features import Features
from keyclip.schemas.transcript import Speech
from tests.support.stored_samples import STORED, holds


def stored_files(suffix):
    with tarfile.open(STORED / "data-folder-1.tar.xz") as archive:
        return [archive.extractfile(member).read() for member in archive if member.name.endswith(suffix)]


def assert_written_as_stored(value, stored, json_name):
    written = load_arrays(io.BytesIO(value.to_bytes()))
    assert written.keys() >= stored.keys()
    assert holds(json.loads(written[json_name].item()), json.loads(stored[json_name].item()))
    for name in stored.keys() - {json_name}:
        np.testing.assert_array_equal(written[name], stored[name], err_msg=name, strict=True)


def test_stored_features_open_whole():
    have_audio = []
    for data in stored_files("-features.npz"):
        stored, features = load_arrays(io.BytesIO(data)), Features.from_file(io.BytesIO(data))
        assert features.matrix.shape == (features.video.seconds, 224)
        np.testing.assert_array_equal(features.frame_difference, stored["stirring"])
        assert features.video.model_dump(mode="json")["sound"] == json.loads(stored["video"].item())["sound"]
        assert_written_as_stored(features, stored, "video")
        have_audio.append(features.video.audio is not None)
    assert any(have_audio)


def test_stored_speech_opens_whole():
    (data,) = stored_files("-transcript.npz")
    stored, speech = load_arrays(io.BytesIO(data)), Speech.from_file(io.BytesIO(data))
    assert len(speech.embeddings) == len(speech.transcript.sentences) > 0
    np.testing.assert_array_equal(speech.embeddings, stored["meanings"])
    np.testing.assert_array_equal(speech.informativeness, stored["substance"])
    assert_written_as_stored(speech, stored, "transcript")
