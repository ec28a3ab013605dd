"""Training on transcripts, and what the shipped models make of real meetings and a real lecture."""

import json
import re

import numpy as np
import pysubs2
import pytest

from keyclip.arrays import load_arrays, pack_arrays
from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip_classifier.recording import Recording, RecordingPart
from keyclip_classifier.sentence_scoring.sentence_model import SHIPPED_SENTENCE_MODEL, load_sentence_model
from tests.support.planted_topics import SENTENCE_S, TERMS, on_topic, speech_of

_BLOCK = 4


def write_meeting(path, seed):
    """Every topic comes up three times, and only football is marked. Gives the marked stretches."""
    topics = np.random.default_rng(seed).permutation(list(TERMS) * 3)
    texts = [text for number, topic in enumerate(topics) for text in on_topic(topic, _BLOCK, 100 * seed + number)]
    cues = pysubs2.SSAFile()
    for number, text in enumerate(texts):
        cues.append(pysubs2.SSAEvent(1000 * SENTENCE_S * number, 1000 * SENTENCE_S * (number + 1) - 300, text=text))
    cues.save(path)
    return [(20 * number, 20 * number + 20) for number in np.flatnonzero(topics == "football")]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meetings")
    for seed, name in enumerate(["a.vtt", "b.srt", "c.vtt", "d.vtt"]):
        rows = "".join(f"{start},{end}\n" for start, end in write_meeting(folder / name, seed))
        (folder / name).with_suffix(".csv").write_text(f"start,end\n{rows}")
    return folder


def test_a_model_trained_on_transcripts_chooses_what_was_marked(dataset, tmp_path, keyclip):
    model, wanted_s = tmp_path / "mine.npz", write_meeting(tmp_path / "new.vtt", seed=9)
    assert "192 sentences in 4 transcripts" in keyclip("train", dataset, "-o", model).stdout
    result = keyclip("summarize", tmp_path / "new.vtt", "--model", model, "--duration", 50, "--json")
    summary = json.loads(result.stdout)
    is_wanted = np.isin(np.arange(len(summary["videos"][0]["scores"])) // 20, np.array(wanted_s)[:, 0] // 20)
    scores = np.array(summary["videos"][0]["scores"])
    assert np.median(scores[is_wanted]) > scores[~is_wanted].mean() + 0.3
    chosen = np.concatenate([is_wanted[round(clip["start_s"]) : round(clip["end_s"])] for clip in summary["clips"]])
    assert chosen.mean() > 0.7


def test_evaluation_scores_transcripts_that_were_left_out(dataset, keyclip):
    (auc,) = re.findall(r"All: 4 transcripts, tau [\d.]+, AUC ([\d.]+)", keyclip("evaluate", dataset).stdout)
    assert float(auc) > 0.95
    refused = keyclip("evaluate", dataset, "--classifier", "knn")
    assert (refused.returncode != 0, "is for videos" in refused.stderr) == (True, True)


def test_another_encoder_or_language_is_rated_without_the_embeddings_weights():
    def importance(settings, language, axes):
        speech = speech_of(on_topic("bread", 20), language)
        speech = speech._replace(embeddings=np.tile(speech.embeddings, 6)[:, axes] / 6**0.5)
        return load_sentence_model(settings).importance(Recording([RecordingPart(0, 100, speech)]))

    def depends_on_the_axes(settings, language):
        return not np.allclose(
            *(importance(settings, language, slice(None, None, step)) for step in (1, -1)), atol=1e-3
        )

    assert depends_on_the_axes(Settings(), "en")
    assert not depends_on_the_axes(Settings(), "de")
    assert not depends_on_the_axes(Settings(text_embedder="another/encoder"), "en")


@pytest.mark.parametrize(("change", "cause"), [({"format": 2}, "newer Keyclip"), ({"columns": ["mood"]}, "damaged")])
def test_a_sentence_model_that_cannot_be_served_is_refused(tmp_path, change, cause):
    arrays = load_arrays(SHIPPED_SENTENCE_MODEL)
    arrays["description"] = np.array(json.dumps(json.loads(arrays["description"].item()) | change))
    (tmp_path / "model.npz").write_bytes(pack_arrays(arrays))
    with pytest.raises(KeyclipError, match=cause):
        load_sentence_model(Settings(model=str(tmp_path / "model.npz")))


@pytest.mark.slow
def test_a_real_lecture_keeps_its_main_topics_and_loses_the_sketch(real_data, summarize):
    summary = summarize([real_data / "talks" / f"cs225_{part}.mp3" for part in (10, 11)])
    assert all(words in summary.text.lower() for words in ("data structures", "programming principles", "statically"))
    assert min(clip.start_s for clip in summary.clips if clip.video == 0) > 145
    assert [chapter.video for chapter in summary.chapters] == [0, 0, 1, 1]
