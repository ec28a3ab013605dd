"""The real InceptionV3, with generated weights, from the cache of features to a served job."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.shapes_dataset import draw_scene, write_dataset
from harness.servers import serving
from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from tests.integration.test_trained_captioner import film

pytestmark = pytest.mark.slow

# Three colours: random filters can tell that much apart.
SEEDS = [0, 1, 3]
SCENES = [draw_scene(seed, most_shapes=1) for seed in SEEDS]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """In the older HDF5 layout, which ImageNet's file has."""
    from keyclip_captioner.trained.quiet_tensorflow import keras

    keras.utils.set_random_seed(0)
    model = keras.applications.InceptionV3(include_top=False, weights=None, input_shape=(299, 299, 3))
    # Random filters let a picture fade to nothing, unless normalisation has seen some.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0
    model(np.stack([scene.picture.resize((299, 299)) for scene in SCENES]) / 127.5 - 1, training=True)
    model.save(path := tmp_path_factory.mktemp("weights") / "notop.h5")
    return path


@pytest.fixture(scope="module")
def trained(weights, tmp_path_factory, keyclip):
    folder = tmp_path_factory.mktemp("inception")
    captions, own_weights = write_dataset(folder, SEEDS * 10, 1), shutil.copy(weights, folder)
    options = ["--weights", own_weights, "--units=48", "--batch-size=1", "--learning-rate=0.003", "--held-out=0"]

    def train(epochs):
        result = keyclip("train-captioner", captions, "-o", folder / "out", *options, "--epochs", epochs)
        assert (result.returncode, result.stderr) == (0, "")
        cached = Settings().cache_dir.glob("caption-features/inception-v3-*/??/*")
        return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in cached}

    cached = train(1)
    assert [size for size, _ in cached.values()] == [8 * 8 * 2048 * 2] * len(SEEDS)
    assert train(10) == cached
    (folder / weights.name).unlink()
    return shutil.copytree(folder / "out", folder / "copy", ignore=shutil.ignore_patterns("training"))


def test_a_worker_serves_it(trained, tmp_path):
    with serving(tmp_path / "data", {"KEYCLIP_CAPTIONER": str(trained)}) as server, Client(server.url) as client:
        assert client.summarize(film(tmp_path / "shape.mp4", SCENES[0])).result.text == SCENES[0].sentence


def test_summarize_uses_it(trained, tmp_path, keyclip):
    video = film(tmp_path / "shape.mp4", SCENES[1])
    result = keyclip("summarize", video, "--captioner", trained, "--beam-width=3", "-o", tmp_path / "out")
    assert result.returncode == 0
    assert all(line.startswith("Warning: Nothing happens") for line in result.stderr.splitlines())
    assert json.loads((tmp_path / "out/summary.json").read_text())["text"] == SCENES[1].sentence


@pytest.mark.parametrize("trained_first", [True, False])
def test_it_shares_a_process_with_pytorch(trained, tmp_path, trained_first):
    SCENES[2].picture.save(tmp_path / "shape.png")
    names = [str(trained), Settings().captioner][:: 1 if trained_first else -1]
    script = """if True:
        import sys, PIL.Image
        from keyclip.settings import Settings
        from keyclip_captioner.captioner_loader import load_captioner
        for captioner in [load_captioner(Settings(captioner=name)) for name in sys.argv[1:]]:
            print(*captioner.caption([PIL.Image.open("shape.png")], [1])[1])
    """
    command = [sys.executable, "-c", script, *names]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False, timeout=600)
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 2), result.stderr
    assert result.stdout.splitlines()[not trained_first] == SCENES[2].sentence


def test_missing_weights_are_an_error_and_never_a_random_start(tmp_path, monkeypatch):
    from keyclip_captioner.trained.picture_encoders import load_encoder
    from keyclip_captioner.trained.quiet_tensorflow import keras

    other = keras.Sequential([keras.Input((9, 9, 3)), keras.layers.Conv2D(32, 3, use_bias=False)])
    other.save_weights(tmp_path / "other.weights.h5")
    with pytest.raises(KeyclipError, match=r"other\.weights\.h5 does not hold the weights of InceptionV3"):
        load_encoder("inception-v3", tmp_path / "other.weights.h5")

    monkeypatch.setattr("keras.src.backend.config._KERAS_DIR", str(tmp_path))
    monkeypatch.setattr("keras.src.applications.inception_v3.WEIGHTS_PATH_NO_TOP", (tmp_path / "absent.h5").as_uri())
    with pytest.raises(KeyclipError, match=r"Cannot get ImageNet's weights: .* --weights"):
        load_encoder("inception-v3", None)
