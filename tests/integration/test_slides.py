"""Each distinct slide is found once, at its fullest, with its text."""

import subprocess
import sys

import cv2
import numpy as np
import pypdf
import pytest
from PIL import Image

from keyclip.models.registry import load_model
from keyclip.settings import Settings
from keyclip_features.slides.distinct import ReadStill, distinct_frames
from tests.support.slide_shows import SIZE, show, slide, speaker, stills_to_read, with_pointer, with_webcam, written_on
from tests.support.synthetic_videos import flat, photo, write_video

FOOTER = "Geology 101"
VOLCANOES = ["Lava rises through the rock", "Ash and gas come first", "Black stone is left"]
GLACIERS = ["Snow is pressed into ice", "The ice carves valleys"]
RIVERS = ["Water carries sand to the sea"]


def text_of(heading, bullets):
    return "\n".join([heading, *bullets])


def texts(summary):
    return [found.text.replace("\u2022", "").replace("\n ", "\n") for found in summary.slides]


@pytest.fixture(scope="module")
def lecture(tmp_path_factory, produce):
    def page(heading, bullets):
        return slide(heading, *bullets, footer=FOOTER)

    slides = show(
        (0, page("Volcanoes", VOLCANOES[:1])),
        (4, page("Volcanoes", VOLCANOES[:2])),
        (8, page("Volcanoes", VOLCANOES)),
        (12.3, written_on(page("Glaciers", GLACIERS), 14)),
        (28, page("Glaciers", GLACIERS)),
        (32.5, page("Volcanoes", VOLCANOES)),
        (37, page("Rivers", RIVERS)),
        fade_s=0.6,
    )
    picture = show((0, with_webcam(with_pointer(slides))), (22, speaker), (28, with_webcam(with_pointer(slides))))
    video = write_video(tmp_path_factory.mktemp("lecture") / "geology.mp4", picture, 42)
    return produce(video, reel=False, export="all")


def test_builds_handwriting_a_pointer_a_webcam_a_cut_away_and_a_return_make_no_new_slide(lecture):
    summary, _ = lecture
    assert [text.partition("\n")[0] for text in texts(summary)] == ["Volcanoes", "Glaciers", "Rivers"]
    assert texts(summary)[::2] == [text_of("Volcanoes", VOLCANOES), text_of("Rivers", RIVERS)]
    times_s = [time_s for found in summary.slides for time_s in (found.start_s, found.end_s)]
    assert times_s == pytest.approx([0, 12.6, 12.6, 32.8, 37.3, 42], abs=0.6)


def test_a_slides_picture_is_its_fullest_and_among_the_results_files(lecture):
    summary, folder = lecture
    assert [found.path for found in summary.slides] == [f"slides/000{number}.jpg" for number in (1, 2, 3)]
    assert {found.path for found in summary.slides} < set(summary.files)
    volcanoes, glaciers = (np.array(Image.open(folder / found.path)).astype(int) for found in summary.slides[:2])
    assert volcanoes.shape == (360, 640, 3)
    assert volcanoes[165:180, 70:220].min() < 100  # The third bullet.
    assert np.count_nonzero(glaciers[:250, :, 0] - glaciers[:250, :, 1] > 100) > 1000  # All of the handwriting.


def test_the_pdf_has_a_page_with_the_picture_and_text_of_each_slide(lecture):
    summary, folder = lecture
    pdf = pypdf.PdfReader(folder / "slides.pdf")
    assert [page.extract_text().strip() for page in pdf.pages] == [found.text for found in summary.slides]
    assert [page.images[0].image.size for page in pdf.pages] == [SIZE] * 3
    assert [entry.title for entry in pdf.outline] == ["0:00 Volcanoes", "0:12 Glaciers", "0:37 Rivers"]


def test_notes_without_speech_hold_the_slides(lecture):
    summary, folder = lecture
    for name in ("notes.md", "report.html"):
        notes = (folder / name).read_text()
        assert notes.index(VOLCANOES[2]) < notes.index(RIVERS[0])
    assert all(f"]({found.path})" in (folder / "notes.md").read_text() for found in summary.slides)


def test_slides_that_differ_in_little_are_told_apart(tmp_path, summarize):
    def illustrated(name):
        pixels = slide("From our trip")
        pixels[100:280, 160:480] = cv2.resize(photo(name), (320, 180), interpolation=cv2.INTER_AREA)
        return pixels

    pages = [
        *(slide(f"Step {number}", "Turn the screw") for number in (1, 2)),
        *(slide("Results", bullet) for bullet in ("Sales rose by 12%", "Sales rose by 47%", "Costs stayed the same")),
        *map(illustrated, ("china", "flower")),
    ]
    summary = summarize(write_video(tmp_path / "alike.mp4", show(*zip(range(0, 21, 3), pages, strict=True)), 21))
    assert [found.start_s for found in summary.slides] == list(range(0, 21, 3))
    assert texts(summary)[3] == "Results\nSales rose by 47%"


def test_a_title_card_before_footage_is_read_but_is_no_slide(tmp_path, summarize):
    card = cv2.putText(flat(0, SIZE), "Harvest Festival", (70, 190), cv2.FONT_HERSHEY_DUPLEX, 1.8, (255,) * 3, 3)
    film = show((0, card), (3, speaker))
    (still,) = stills_to_read(film, 9)
    (frame,) = distinct_frames([ReadStill(still, load_model("text_reader", Settings())(card))], "title_card")
    assert (frame.start_s, frame.end_s, frame.heading) == (0, 3, "Harvest Festival")
    summary = summarize(write_video(tmp_path / "film.mp4", film, 9), export="slides")
    assert summary.slides == []
    assert "No slides were found, so there is no slides.pdf." in summary.warnings


def test_reading_loads_neither_onnx_runtime_nor_openvinos_telemetry():
    check = (
        "import sys; from keyclip.settings import Settings; from keyclip_features.slides.ocr import TextReader\n"
        "from harness.slide_drawing import draw_slide\n"
        "print(TextReader(Settings())(draw_slide('Gr\\u00f6\\u00dfe und Caf\\u00e9', []))[0].text)\n"
        "print([name for name in ('onnxruntime', 'openvino_telemetry') if sys.modules.get(name)])"
    )
    ran = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines() == ["Größe und Café", "[]"]


@pytest.mark.parametrize(("name", "change_s", "words"), [("slides_4", 3.75, "fusion"), ("slides_5", 114.35, "Proof")])
def test_real_lectures_have_two_slides(real_data, summarize, name, change_s, words):
    first, second = summarize(real_data / "talks" / f"{name}.mp4", transcribe=False).slides
    assert first.end_s == second.start_s == pytest.approx(change_s, abs=1)
    assert words in second.text
