"""Which pictures are worth reading, as told without any model."""

import cv2
import numpy as np
import pytest

from keyclip_features.slides.builds import is_deck
from keyclip_features.slides.text_layout import Line, heading_of, in_reading_order, without_template
from keyclip_features.webcam_inset import InsetTracker
from tests.support.slide_shows import SIZE, show, slide, speaker, stills_to_read, with_pointer, with_webcam
from tests.support.synthetic_videos import flat, photo

FIRST, SECOND = slide("Agenda", "Welcome and goals"), slide("Revenue", "Europe leads growth")


def camera(t, background):
    pixels = cv2.rectangle(background.copy(), (0, 0), (330, 30), (0, 0, 0), -1)
    cv2.putText(pixels, f"GATE 2  2024-03-01 10:15:{int(t):02d}", (6, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 2)
    return cv2.putText(pixels, "Loading bay camera", (400, 350), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 2)


@pytest.mark.parametrize(
    "picture",
    [
        speaker,
        lambda t: flat(0, SIZE),
        lambda t: flat(255, SIZE),
        lambda t: camera(t, cv2.resize(photo("china"), SIZE)),
        lambda t: camera(t, flat(40, SIZE)),
    ],
    ids=["footage", "black", "white", "a camera with a clock", "a camera at night"],
)
def test_nothing_is_read_of_a_video_without_slides(picture):
    assert stills_to_read(picture, 8) == []


@pytest.mark.parametrize("change_s", [5.2, 5.8, 6, 6.4, 7])
def test_a_change_near_the_edge_of_a_chunk_keeps_its_time(change_s):
    stills = stills_to_read(show((0, FIRST), (change_s, SECOND)), 12, chunk_s=6)
    assert [time_s for still in stills for time_s in (still.start_s, still.end_s)] == pytest.approx(
        [0, change_s, change_s, 12]
    )


def test_a_webcam_and_a_pointer_add_nothing_to_read():
    stills = stills_to_read(with_webcam(with_pointer(show((0, FIRST), (20, SECOND)))), 30)
    assert [round(still.start_s) for still in stills] == [0, 20]


@pytest.mark.parametrize("scale", [0.45, 1, 2, 3])
@pytest.mark.parametrize(("ground", "ink"), [(255, 0), (30, 230), (200, 110)])
def test_print_of_any_size_and_shade_is_seen(scale, ground, ink):
    page = cv2.putText(
        flat(ground, SIZE), "Chapter one", (30, 200), cv2.FONT_HERSHEY_DUPLEX, scale, (ink,) * 3, int(scale) + 1
    )
    assert is_deck(stills_to_read(lambda t: page, 2), 2)


def test_slides_beside_a_mostly_filmed_speaker_are_a_deck_but_one_card_is_not():
    third = slide("Costs", "Travel is flat")
    talk = show((0, FIRST), (9, speaker), (20, SECOND), (29, speaker), (40, third), (49, speaker))
    stills = stills_to_read(talk, 60)
    assert [(round(still.start_s), round(still.end_s)) for still in stills] == [(0, 9), (20, 29), (40, 49)]
    assert is_deck(stills, 60)
    assert not is_deck(stills[:1], 60)


def line(text, left, top, height=0.05):
    return Line(text, left, top, left + 0.3, top + height)


def test_columns_are_read_one_after_the_other_under_their_heading():
    lines = [line(f"{side} {row}", left, 0.3 + 0.07 * row) for row in (0, 1) for side, left in (("A", 0.1), ("B", 0.6))]
    ordered = in_reading_order([*lines, line("Pros and cons", 0.1, 0.08, 0.09)])
    assert [found.text for found in ordered] == ["Pros and cons", "A 0", "A 1", "B 0", "B 1"]
    assert heading_of(ordered) == "Pros and cons"


def test_a_paragraph_is_no_heading():
    lines = [line("If we do this", 0.1, 0.1), line("then that follows", 0.1, 0.16), line("Next point", 0.1, 0.4)]
    assert heading_of(lines) == ""


def test_a_footer_on_most_slides_is_left_out_but_a_repeated_heading_stays():
    slides = [[line("Results", 0.1, 0.03, 0.09), line(f"Geology, page {page}", 0.1, 0.93)] for page in range(3)]
    assert [[found.text for found in lines] for lines in without_template(slides)] == [["Results"]] * 3


@pytest.mark.parametrize(("corner", "is_inset"), [((13, 26), True), ((7, 13), False)])
def test_only_movement_beside_the_middle_is_an_inset(corner, is_inset):
    tracker, changed = InsetTracker(), np.zeros((18, 32), bool)
    changed[corner[0] : corner[0] + 4, corner[1] : corner[1] + 5] = True
    assert [bool(tracker.add(changed)[changed].all()) for _ in range(6)] == [False] * 4 + [is_inset] * 2
