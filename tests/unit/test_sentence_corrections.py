import hashlib
import shutil

import pytest

from keyclip.errors import KeyclipError
from keyclip.options import Options, revise_options
from keyclip.schemas.transcript import Sentence, Transcript
from keyclip.storage.kept_sentences import SENTENCES_FILE, keep_sentences, with_kept_sentences
from keyclip.storage.output_folder import OutputFolder
from keyclip.transcripts.sentence_edits import SentenceEdit
from keyclip_speech.sentence_correction import corrected
from tests.support.repository_paths import STORED

LONG = Sentence(start_s=0, end_s=10, text="We write it in very log, and then we test it on the board.", speaker="A")
HEARD = Transcript(
    sentences=[
        LONG,
        Sentence(start_s=2, end_s=4, text="Is that the knew one?", speaker="B"),
        Sentence(start_s=10, end_s=12, text="Thanks for watching.", speaker="A"),
    ]
)
RIGHT = "We write it in Verilog, and then we test it on the board."
OTHERS = ["Is that the knew one?", "Thanks for watching."]


def edit(start_s, end_s, text):
    return SentenceEdit(start_s=start_s, end_s=end_s, text=text)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (edit(0, 10, RIGHT), [RIGHT, *OTHERS]),
        (edit(2, 10.4, RIGHT), [RIGHT, *OTHERS]),  # Times as someone typed them.
        (edit(0, 4.2, "We write it in Verilog,"), [RIGHT, *OTHERS]),  # One subtitle of the sentence.
        (edit(2, 4, "Is that the new one?"), [LONG.text, "Is that the new one?", OTHERS[1]]),
        (edit(10, 12, "-"), [LONG.text, OTHERS[0]]),
        (edit(13, 14, "Goodbye."), [LONG.text, *OTHERS, "Goodbye."]),
    ],
)
def test_a_correction_replaces_just_the_words_that_it_is_about(given, expected):
    assert [sentence.text for sentence in corrected(HEARD, [given], 20).sentences] == expected


def test_a_corrected_sentence_is_marked_and_its_other_words_keep_their_times():
    sentence = corrected(HEARD, [edit(0, 10, RIGHT)], 20).sentences[0]
    assert (sentence.corrected, sentence.speaker, sentence.start_s, sentence.end_s) == (True, "A", 0, 10)
    assert sentence.words[-1].start_s == pytest.approx(LONG.timed_words()[-1].start_s, abs=1e-3)
    with pytest.raises(KeyclipError, match="the video ends at 0:20"):
        corrected(HEARD, [edit(30, 31, "Later.")], 20)


def test_corrections_add_up_over_recuts_until_withdrawn():
    options = Options(sentences=[edit(0, 10, "First."), edit(10, 12, "Second.")])
    options = revise_options(revise_options(options, {"sentences": [edit(0, 9.9, "Third.")]}), {"duration": 5})
    assert [each.text for each in options.sentences] == ["Second.", "Third."]
    assert [each.text for each in revise_options(options, {"sentences": [edit(10, 12, "")]}).sentences] == ["Third."]
    assert revise_options(options, {"sentences": None}).sentences == ()


def test_a_folder_keeps_corrections_by_the_videos_content(tmp_path):
    folder = OutputFolder(tmp_path)
    keep_sentences(folder, Options(sentences=[edit(0, 10, RIGHT)]), ["talk"])
    keep_sentences(folder, Options(), ["other"])
    (kept,) = with_kept_sentences(Options(), folder, lambda: ["other", "talk"]).sentences
    assert (kept.video, kept.text) == (1, RIGHT)


def test_the_first_format_of_kept_corrections_opens(tmp_path):
    shutil.copy(STORED / "corrected-sentences-1.json", tmp_path / SENTENCES_FILE)
    options = with_kept_sentences(Options(), OutputFolder(tmp_path), lambda: [hashlib.sha256(b"test").hexdigest()])
    assert options.sentences == (edit(65, 69, "We write it in Verilog."),)
