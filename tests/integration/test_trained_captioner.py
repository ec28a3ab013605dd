"""The paper's captioner: training, resuming, decoding and serving."""

import itertools
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from benchmarks.shapes_dataset import draw_scene, write_dataset
from harness.servers import serving
from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.settings import Settings
from keyclip_captioner.captioner_loader import load_captioner
from keyclip_captioner.captioner_lookup import find_captioner
from keyclip_captioner.trained.checkpoints import Epoch, TrainingFolder, TrainingProgress
from keyclip_captioner.trained.training_options import TrainingOptions
from keyclip_captioner.trained.vocabulary import END, FIRST_WORD, PADDING, START
from keyclip_cli.captioner_studies import draw_attention, study_decoding
from keyclip_cli.captioner_training import train
from tests.support.repository_paths import ROOT
from tests.support.synthetic_videos import write_video

STORED = ROOT / "tests/stored/captioner-1"
TINY = TrainingOptions(
    encoder="small", epochs=2, vocabulary=99, units=8, batch_size=4, learning_rate=0.01, held_out=0.2, seed=0
)
UNSEEN = [draw_scene(seed, most_shapes=1) for seed in range(10_000, 10_040)]


def train_tiny(captions, output, skip_unreadable=False, weights=None, **changes):
    train(captions, captions.parent, weights, TINY.model_copy(update=changes), output, Settings(), skip_unreadable)


def film(path, scene):
    """The picture shifts by a pixel, so that something happens in it."""
    return write_video(path, lambda t: np.roll(scene.picture, int(t * 10) % 2, axis=1), 6)


def checkpoint(folder):
    with np.load(folder / "training/checkpoint.npz") as stored:
        return {name: stored[name].tolist() for name in stored}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, keyclip):
    """Only the top of the folder is kept, as when it is copied to a worker."""
    folder = tmp_path_factory.mktemp("shapes")
    options = ["--encoder=small", "--units=48", "--batch-size=16", "--learning-rate=0.01", "--epochs=5"]
    result = keyclip("train-captioner", write_dataset(folder, range(400), 1), "-o", folder / "out", *options)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Epoch 5 of 5: loss" in result.stdout
    assert Image.open(folder / "out/training/loss.png").format == "PNG"
    return shutil.copytree(folder / "out", folder / "copy", ignore=shutil.ignore_patterns("training"))


@pytest.fixture(scope="module")
def tiny_network():
    from keyclip_captioner.trained.attention_gru import AttentionGru

    chance = np.random.default_rng(1)
    network = AttentionGru(depth=5, tokens=FIRST_WORD + 3, units=8)
    network.set_weights([chance.normal(size=part.shape) for part in network.get_weights()])
    return network, (chance.normal(size=(40, 1, 5)) + chance.normal(size=(40, 64, 5))).astype(np.float16)


def test_it_learns_to_name_unseen_shapes_and_looks_at_them(trained):
    from benchmarks.captioner_accuracy import score

    result = score(load_captioner(Settings(captioner=str(trained))), UNSEEN)
    assert result.exact >= 0.9
    assert result.peak_on_shape >= 0.9
    assert result.attention_on_shape > 4 * result.even_attention_on_shape


def test_a_worker_serves_it(trained, tmp_path):
    options = Options(beam_width=3, compare_greedy=True)
    environment = {"KEYCLIP_CAPTIONER": str(trained), "KEYCLIP_FEATURE_PROCESSES": "1"}
    with serving(tmp_path / "data", environment) as server, Client(server.url) as client:
        (clip,) = client.summarize(film(tmp_path / "shape.mp4", UNSEEN[0]), options).result.clips
    assert clip.caption == clip.greedy_caption == UNSEEN[0].sentence


def test_a_folder_of_the_first_format_still_gives_its_captions():
    written = load_captioner(Settings(captioner=str(STORED))).caption([scene.picture for scene in UNSEEN[:8]], [1, 3])
    assert written[1] == written[3] == [scene.sentence for scene in UNSEEN[:8]]


def test_attention_and_the_decoding_study_write_their_files(tmp_path, capsys):
    settings, pictures = Settings(captioner=str(STORED)), [tmp_path / f"{index}.png" for index in range(9)]
    for scene, path in zip(UNSEEN, pictures, strict=False):
        scene.picture.save(path)
    draw_attention(pictures[0], tmp_path / "attention.png", 3, settings)
    assert UNSEEN[0].sentence in capsys.readouterr().out

    (tmp_path / "subjects.tsv").write_text(f"file\tsubject\n0.png\t{UNSEEN[0].outlines[0][0]}|cat\n8.png\tcat\n")
    study_decoding(pictures, tmp_path / "subjects.tsv", tmp_path, settings)
    results = json.loads((tmp_path / "decoding.json").read_text())["results"]
    figures = [
        [row[name] for name in ("beam_width", "mean_words", "subjects_named", "subjects_known")] for row in results
    ]
    assert figures == [[width, 7, 1, 2] for width in (1, 3, 5, 10)]
    assert all(Image.open(tmp_path / name).width >= 800 for name in ("attention.png", "decoding.png"))
    with pytest.raises(KeyclipError, match="exists already"):
        study_decoding(pictures, None, tmp_path, settings)


def test_width_one_is_greedy_and_a_wide_beam_is_exhaustive(tiny_network):
    from keyclip_captioner.trained.beam_search import Decoder
    from keyclip_captioner.trained.quiet_tensorflow import tf

    network, features = tiny_network
    words = range(FIRST_WORD, FIRST_WORD + 3)
    sentences = np.array(
        [
            [*some, END, *[PADDING] * (4 - count)]
            for count in range(1, 5)
            for some in itertools.product(words, repeat=count)
        ],
        np.int32,
    )
    follow, best = tf.function(network.follow), []
    for picture in features:
        logits, _ = follow(np.repeat([picture], len(sentences), 0), np.insert(sentences, 0, START, 1)[:, :-1])
        odds = np.take_along_axis(tf.nn.log_softmax(logits).numpy(), sentences[..., None], 2)[..., 0]
        best.append(sentences[(odds * (sentences != PADDING)).sum(axis=1).argmax()].tolist())

    decoder = Decoder(network, max_words=4)
    greedy = decoder.greedy(features).numpy().tolist()
    assert decoder.beam(features, 1).numpy().tolist() == greedy
    assert decoder.beam(features, len(sentences)).numpy().tolist() == best
    assert best != greedy
    assert {row.index(END) for row in best} == {1, 2, 3, 4}
    alone = [decoder.beam(picture[None], 3).numpy()[0].tolist() for picture in features]
    assert decoder.beam(features, 3).numpy().tolist() == alone
    assert decoder.beam.experimental_get_tracing_count() == 1


def test_padding_adds_nothing_to_the_loss(tiny_network):
    network, features = tiny_network
    plain, padded = (
        np.array(network.cross_entropy(features[:1], np.array([[START, 4, 5, END, *[PADDING] * count]], np.int32)))
        for count in (0, 3)
    )
    assert plain[1] == 3
    assert padded == pytest.approx(plain)


def test_the_split_keeps_a_pictures_captions_together_in_any_order():
    from keyclip_captioner.trained.training_batches import split_by_picture

    captions = {str(number): ["one", "two"] for number in range(50)}
    training, held_out = split_by_picture(captions, 0.2, seed=0)
    assert (len(training), len(held_out), training | held_out) == (40, 10, captions)
    assert split_by_picture(dict(reversed(captions.items())), 0.2, seed=0) == (training, held_out)
    assert split_by_picture(captions, 0.2, seed=1)[1] != held_out


@pytest.mark.parametrize(("losses", "best"), [([3, 1, 2], 2), ([None, None, None], 3)])
def test_the_best_epoch_is_the_one_kept(losses, best):
    epochs = [Epoch(loss=1, held_out_loss=loss) for loss in losses]
    assert TrainingProgress(options=TINY, encoder_fingerprint="", data_fingerprint="", epochs=epochs).best_epoch == best


def test_a_stopped_training_resumes_to_the_same_weights_and_refuses_changes(tmp_path, monkeypatch, capsys):
    captions, stopped = write_dataset(tmp_path, range(20)), tmp_path / "stopped"
    train_tiny(captions, tmp_path / "in one go")

    save = TrainingFolder.save

    def save_then_stop(workspace, progress, arrays):
        save(workspace, progress, arrays)
        if progress.batches == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("keyclip_captioner.trained.trainer.CHECKPOINT_EVERY_S", 0)
        patch.setattr(TrainingFolder, "save", save_then_stop)
        with pytest.raises(KeyboardInterrupt):
            train_tiny(captions, stopped, epochs=1)
    with pytest.raises(KeyclipError, match="training has not finished"):
        find_captioner(Settings(captioner=str(stopped)))
    with TrainingFolder(stopped).claimed(TINY), pytest.raises(KeyclipError, match="Another training"):
        train_tiny(captions, stopped)

    train_tiny(captions, stopped)
    assert "Resuming after 0 epochs and 2 batches" in capsys.readouterr().out
    finished = checkpoint(stopped)
    assert finished == checkpoint(tmp_path / "in one go")

    for changes, message in ({"units": 16}, "other options: --units 8"), ({"epochs": 1}, "has reached epoch 2"):
        with pytest.raises(KeyclipError, match=message):
            train_tiny(captions, stopped, **changes)
    draw_scene(99).picture.save(tmp_path / "0.jpg")
    with pytest.raises(KeyclipError, match="other pictures or captions"):
        train_tiny(captions, stopped, epochs=3)
    assert checkpoint(stopped) == finished


def test_bad_pictures_are_named_and_left_out_only_when_asked(tmp_path, capsys):
    captions, output = write_dataset(tmp_path, range(4)), tmp_path / "out"
    (tmp_path / "0.jpg").write_text("<html>Not found</html>")
    with pytest.raises(KeyclipError, match=r"0\.jpg is not a picture .* --skip-unreadable"):
        train_tiny(captions, output)
    (tmp_path / "1.jpg").unlink()
    with pytest.raises(KeyclipError, match=r"1\.jpg is missing"):
        train_tiny(captions, output)
    with pytest.raises(KeyclipError, match="Name their folder with --images"):
        train(captions, tmp_path / "elsewhere", None, TINY, output, Settings(), True)
    assert not output.exists()

    shutil.copy(tmp_path / "2.jpg", tmp_path / "3.jpg")
    train_tiny(captions, output, skip_unreadable=True, epochs=1, held_out=0.9)
    shown = capsys.readouterr()
    assert "Training on 2 captions of 1 pictures" in shown.out
    assert shown.err.count("Pictures left out: 1.") == 2
    find_captioner(Settings(captioner=str(output)))


@pytest.mark.parametrize("name", ["captioner.json", "training/loss.png", "notes.txt"])
def test_a_folder_with_someone_elses_files_is_refused(tmp_path, name):
    (tmp_path / "training").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(KeyclipError, match="holds files, and no training"):
        train_tiny(tmp_path / "captions.json", tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


@pytest.mark.slow
def test_the_full_shapes_run(tmp_path):
    from benchmarks.captioner_accuracy import run

    result = run(tmp_path)
    assert min(result.exact, result.peak_on_shape, result.attention_on_shape) >= 0.9
