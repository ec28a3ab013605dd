"""Users' text stays text in reports, subtitles and chapters."""

import html
import io
import re

import pysubs2
import pytest
from PIL import Image

from keyclip_renderer.exports.chapters import youtube_chapters
from keyclip_renderer.subtitle_cues import Cue, subtitles
from tests.support.synthetic_videos import stamped, write_video

NASTY = 'A <script>alert("x")</script> & {\\an8} sign\n002  AX  V  C  1:23 --> 0:02 café'
EDITS = [{"start_s": 2.5, "end_s": 4, "caption": NASTY}, {"start_s": 0, "end_s": 1.2}]


def test_the_report_and_the_storyboard_stand_alone(tmp_path, produce):
    video = write_video(tmp_path / "<img src=x>.mp4", stamped, 5)
    summary, folder = produce(video, clips=EDITS, reel=False, export="html,storyboard,subtitles")
    report = (folder / "report.html").read_text()
    assert "<script" not in report
    assert summary.clips[0].caption in html.unescape(report)
    assert [source[:23] for source in re.findall(r'<img [^>]*src="([^"]*)', report)] == ["data:image/jpeg;base64,"] * 2
    assert "<img src=x>" not in report
    assert Image.open(io.BytesIO((folder / "storyboard.jpg").read_bytes())).width > 800
    spans = [[(cue.start, cue.end) for cue in pysubs2.load(folder / name)] for name in ("summary.srt", "reel.vtt")]
    assert spans == [[(2500, 4000)], [(0, 1500)]]


@pytest.mark.parametrize("kind", ["vtt", "srt"])
def test_markup_in_a_subtitle_stays_text(kind):
    text = subtitles([Cue(3661.5, 3666, NASTY)], kind).decode()
    (cue,) = pysubs2.SSAFile.from_string(text)
    line = text.strip().splitlines()[-1]
    assert (cue.start, cue.end, text.count("-->")) == (3_661_500, 3_666_000, 1)
    assert not set(line) & set("<>{}\\")
    assert html.unescape(line) == " ".join(NASTY.split()) if kind == "vtt" else "an8" in line


def test_chapters_follow_youtubes_rules():
    starts = [(14.9, "One at 1:30"), (19, "Too soon"), (3700, "Two\n0:05 <b>"), (3795, "Too late")]
    assert youtube_chapters(starts, 3800) == [
        "0:00 Start",
        "0:14 One at 1\u223630",
        "1:01:40 Two 0\u223605 \u2039b\u203a",
    ]
    assert youtube_chapters([(4, "First")], 60) == ["0:00 First"]
