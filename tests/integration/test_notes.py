"""Notes hold a talk's own words, chapter by chapter, in Markdown and in the report."""

import html
import re

import av
import pytest
from markdown_it import MarkdownIt

from keyclip.word_rarity import words_of
from tests.support.slide_shows import show, slide
from tests.support.synthetic_videos import write_video
from tests.support.written_talks import BREAD, OPENING, SENTENCE_S, VOLCANOES, write_transcript

SAID = [*OPENING, *VOLCANOES, *BREAD]
CHANGE_S, DURATION_S = SENTENCE_S * len(OPENING + VOLCANOES), SENTENCE_S * len(SAID)
TITLES = ["How volcanoes erupt", "Baking good bread"]


@pytest.fixture(scope="module")
def lecture(tmp_path_factory, produce):
    folder = tmp_path_factory.mktemp("notes")
    slides = show((0, slide(TITLES[0], "Magma <b>rises</b>")), (CHANGE_S, slide(TITLES[1], "Flour and *yeast*")))
    video = write_video(folder / "lecture.mp4", slides, DURATION_S, fps=1)
    clips = [{"start_s": start_s, "end_s": start_s + 11} for start_s in (20, 40, 90)]
    return produce(video, transcript=write_transcript(folder / "said.vtt", SAID), clips=clips, export="all")


def words(text):
    return [word.casefold() for word in words_of(text)]


def is_quoted(text, said):
    """Its words come in that order in what was said."""
    left = iter(words(" ".join(said)))
    return all(word in left for word in words(text))


def test_key_points_are_each_chapters_own_words_without_fillers(lecture):
    summary, _ = lecture
    assert [(chapter.start_s, chapter.title) for chapter in summary.chapters] == [(0, TITLES[0]), (CHANGE_S, TITLES[1])]
    for chapter, said in zip(summary.chapters, (VOLCANOES[:-1], BREAD[:-1]), strict=True):
        assert len(chapter.key_points) >= 2
        assert all(is_quoted(point, said) for point in chapter.key_points)
        assert not re.search(r"(?i)\b(um|uh|you know)\b", " ".join(chapter.key_points))


def test_a_talk_is_named_by_its_first_slide_and_described_in_its_own_words(lecture):
    summary, _ = lecture
    (video,) = summary.videos
    assert video.title == TITLES[0]
    assert video.description == summary.synopsis
    assert 2 <= video.description.count(".") <= 3
    assert is_quoted(video.description, [*VOLCANOES, *BREAD])
    assert {"bread", "volcano"} <= {word.removesuffix("es") for word in words(" ".join(video.keywords))}


def test_the_notes_show_it_all_in_order_and_as_text(lecture):
    summary, folder = lecture
    page = MarkdownIt().render((folder / "notes.md").read_text())
    first, second = summary.chapters
    expected = [
        *(f"<h1>{TITLES[0]}</h1>", summary.synopsis),
        *(f"<h2>{TITLES[0]}</h2>", "0:00 to 1:20", *first.key_points, "slides/0001.jpg", "Magma &lt;b&gt;rises"),
        *(f"<h2>{TITLES[1]}</h2>", "1:20 to 2:20", *second.key_points, "slides/0002.jpg", "Flour and *yeast*"),
    ]
    assert re.search(".*".join(map(re.escape, expected)), page, re.DOTALL)


def test_the_report_has_the_notes_and_the_whole_transcript(lecture):
    summary, folder = lecture
    report = (folder / "report.html").read_text()
    points = [point for chapter in summary.chapters for point in chapter.key_points]
    assert all(
        text in html.unescape(report) for text in [summary.synopsis, *summary.videos[0].keywords, *points, *SAID]
    )
    assert "<b>Ada:</b>" in report
    assert "<b>rises" not in report
    assert report.count('<img alt="Slide') == 2


def test_the_chapter_lists_and_the_reel_have_the_talks_chapters(lecture):
    _, folder = lecture
    assert (folder / "chapters.txt").read_text() == f"0:00 {TITLES[0]}\n1:20 {TITLES[1]}\n"
    assert (folder / "reel-chapters.txt").read_text() == f"0:00 {TITLES[0]}\n0:22 {TITLES[1]}\n"
    with av.open(folder / "reel.mp4") as reel:
        chapters = [(each["start"] * each["time_base"], each["metadata"]["title"]) for each in reel.chapters()]
    assert chapters == [(0, TITLES[0]), (22, TITLES[1])]


def test_transcripts_alone_give_one_set_of_notes_with_every_export(tmp_path, produce):
    parts = [
        write_transcript(tmp_path / name, said) for name, said in (("a.vtt", OPENING + VOLCANOES), ("b.vtt", BREAD))
    ]
    summary, folder = produce(parts, export="all")
    notes = (folder / "notes.md").read_text()
    assert notes.casefold().startswith("# volcano")
    assert "0:00 to 0:59 in b.vtt" in notes
    assert all(is_quoted(point, BREAD) for point in summary.chapters[-1].key_points)
    assert not [path for path in summary.files if path.startswith("slides")]


def test_footage_gets_its_clips_as_notes(produce, tour):
    clips = [{"start_s": 1, "end_s": 5, "caption": "The [temple]"}]
    summary, folder = produce(tour, reel=False, clips=clips, export="notes")
    assert summary.synopsis == ""
    assert "![Clip 1](keyframes/0001.jpg)\n\n*0:01 to 0:05* The \\[temple\\]" in (folder / "notes.md").read_text()
