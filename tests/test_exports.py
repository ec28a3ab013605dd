"""Timelines read back to the same frames, and users' text stays text in every format."""

import html
import io
import re
from fractions import Fraction

import opentimelineio as otio
import pysubs2
import pytest
from PIL import Image

from keyclip.job import Source
from keyclip_renderer.chapters import youtube_chapters
from keyclip_renderer.subtitles import Cue, subtitles
from keyclip_renderer.timelines import media_url
from tests.videos import stamped, write_video

NASTY = 'A <script>alert("x")</script> & {\\an8} sign\n002  AX  V  C  1:23 --> 0:02 café'
EDITS = [{"start_s": 2.5, "end_s": 4, "caption": NASTY}, {"start_s": 0, "end_s": 1.2}]


def read_timeline(path, rate):
    adapter = {".edl": {"adapter_name": "cmx_3600", "rate": float(rate)}, ".xml": {"adapter_name": "fcp_xml"}}
    return otio.adapters.read_from_file(str(path), **adapter.get(path.suffix, {}))


@pytest.mark.parametrize(
    ("rate", "timecode", "first", "frames"),
    [
        (Fraction(24_000, 1001), "01:00:00:00", 86_400, [(60, 36), (0, 29)]),
        (Fraction(25), "10:00:00:07", 900_007, [(63, 37), (0, 30)]),
        (Fraction(30_000, 1001), "01:00:59;20", 109_682, [(75, 45), (0, 36)]),
        (Fraction(30_000, 1001), "01:00:59:20", 109_790, [(75, 45), (0, 36)]),
    ],
)
def test_timelines_read_back_to_the_same_frames(tmp_path, produce, rate, timecode, first, frames):
    def with_timecode(_container, stream):
        stream.metadata["timecode"] = timecode

    video = write_video(
        tmp_path / "my ride & é.mov", stamped, 5, fps=rate, sound=[0.1] * 80_000, configure=with_timecode
    )
    _, folder = produce(video, clips=EDITS, reel=False, export="otio,edl,xml", media_root="/Volumes/Day 1/")
    for kind in ("otio", "edl", "xml"):
        timeline = read_timeline(folder / f"timeline.{kind}", rate)
        for track in (timeline.video_tracks()[0], timeline.audio_tracks()[0]):
            ranges = [clip.source_range for clip in track]
            assert [(round(one.start_time.value) - first, round(one.duration.value)) for one in ranges] == frames, kind
            assert ranges[0].duration.rate == pytest.approx(float(rate))
            assert track[0].media_reference.target_url == "file:///Volumes/Day%201/my%20ride%20%26%20%C3%A9.mov"
    edl = (folder / "timeline.edl").read_text()
    assert re.search(rf"(?m)^002 .* C +{timecode} ", edl)
    assert ("FCM: DROP FRAME" in edl) == (";" in timecode)
    assert re.search(rf"<string>{timecode}</string>", (folder / "timeline.xml").read_text())


def test_a_rate_that_editors_lack_becomes_one_that_they_have(tmp_path, produce):
    videos = [write_video(tmp_path / f"{fps}.mp4", stamped, 5, fps=fps) for fps in (10, 25)]
    _, folder = produce(videos, clips=[EDITS[0], EDITS[1] | {"video": 1}], reel=False, export="all")
    for kind, rates in ("otio", [10, 25]), ("xml", [30, 25]), ("edl", [30, 30]):
        (track,) = read_timeline(folder / f"timeline.{kind}", 30).tracks
        assert [clip.source_range.start_time.rate for clip in track] == rates
        assert [clip.source_range.end_time_exclusive().to_seconds() for clip in track] == pytest.approx([4, 1.2])


@pytest.mark.parametrize(
    ("root", "location", "url"),
    [
        (None, None, "day%231/a.mp4"),
        (None, "s3://cameras/x y/a.mp4", "s3://cameras/x%20y/a.mp4"),
        ("D:\\My footage", None, "file:///D:/My%20footage/day%231/a.mp4"),
        ("\\\\nas\\video", None, "file://nas/video/day%231/a.mp4"),
        ("file:///My%20disk/", None, "file:///My%20disk/day%231/a.mp4"),
    ],
)
def test_timelines_point_at_the_originals(root, location, url):
    assert media_url(Source(name="a.mp4", folder="day#1", fingerprint="", content="", location=location), root) == url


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
