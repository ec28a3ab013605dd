"""Users' text stays text in reports, subtitles and chapters."""

import html
import io
import re

import pysubs2
from PIL import Image

from tests.support.subtitle_checks import NASTY
from tests.support.synthetic_videos import stamped, write_video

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
