"""A camera's events: their clocks, zones and objects, their table, and a recap of them."""

import json

import av
import cv2
import numpy as np
import pytest

from keyclip.schemas.summary import still_time_s
from tests.support.camera_recordings import event_rows, record
from tests.support.synthetic_videos import photo, texture, write_video
from tests.support.timestamped_videos import frames_of


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorder") / "gate"
    return [record(folder, number) for number in range(3)]


def test_events_cross_files_and_show_their_clock_everywhere(files, produce):
    summary, folder = produce(files[::-1], preset="events", time_zone="Europe/Berlin", export="events,html")
    rows = event_rows(folder / "events.csv")
    assert [(row["clock"], row["file"], row["offset_s"], row["length_s"]) for row in rows] == [
        ("2026-03-14T23:59:35+01:00", files[0].name, "15.0", "9.0"),
        ("2026-03-14T23:59:57+01:00", files[1].name, "17.0", "7.0"),
        ("2026-03-15T00:00:11+01:00", files[2].name, "11.0", "4.0"),
    ]
    assert [clip.continues for clip in summary.clips] == [False, True, False, True, False]
    assert [len(frames_of(folder / row["clip"])) / 10 for row in rows] == [13, 11, 8]
    assert all((folder / row["keyframe"]).is_file() for row in rows)
    for name in ("reel.srt", "summary-3.vtt", "report.html"):
        assert "2026-03-14 23:59:33" in (folder / name).read_text()


def test_other_zones_are_a_recut(files, summarize):
    def starts(**zones):
        summary = summarize(files, time_zone="UTC", **zones)
        return [clip.clock[11:19] for clip in summary.clips if not clip.continues], summary.timings_s

    assert starts(zone="0,0,0.5,1")[0] == ["23:59:33", "00:00:09"]
    ignored, timings_s = starts(ignore="0,0 0.5,0 0.5,1 0,1")
    assert (ignored, timings_s["extract_features"]) == (["23:59:55"], 0)


def test_a_recap_of_a_folder_has_its_length_every_event_and_a_clock(files, keyclip, tmp_path):
    result = keyclip("summarize", files[0].parent, "--preset=recap", "--duration=8", "--no-captions", "-o", tmp_path)
    assert result.returncode == 0, result.stderr
    frames, clips = frames_of(tmp_path / "reel.mp4"), json.loads((tmp_path / "summary.json").read_text())["clips"]
    assert (len(frames), len(clips)) == (8 * 25, 5)
    for clip in clips:
        shown = [pixels for at_s, pixels in frames if clip["reel_start_s"] <= at_s < clip["reel_end_s"]]
        assert max((pixels[70:130].max(axis=2) < 40).sum() for pixels in shown) > 1500
    first, last = (frames[index][1][-16:, :110].astype(int) for index in (0, -1))
    assert np.median(first) < 40 < 180 < first.max()
    assert np.abs(first - last).max() > 100


def test_only_what_is_asked_for_and_moves_counts(tmp_path, summarize):
    """A far person comes by, and later a box. Another person stands there throughout, as on a poster."""
    person = cv2.resize(photo("portrait")[:, 117:-117], (90, 74), interpolation=cv2.INTER_AREA)

    def picture(t):
        pixels = cv2.GaussianBlur(texture(4, (960, 540), 110, 150), (0, 0), 6)
        pixels[300:374, 700:790] = person
        if 4 <= t < 8:
            pixels[100:174, round(30 * t) :][:, :90] = person
        if 16 <= t < 20:
            pixels[300:360, round(5 * t) + 540 :][:, :50] = 10
        return pixels

    video = write_video(tmp_path / "yard.mp4", picture, 26, fps=2)
    every, people = summarize(video, preset="events"), summarize(video, only="person", captions=True)
    assert [(clip.event_s, clip.objects) for clip in every.clips] == [((4, 8), {"person": 1}), ((16, 20), {})]
    (clip,) = people.clips
    assert 4 <= clip.keyframe.time_s < 8
    assert clip.caption.startswith("A person")
    assert summarize(video, only="vehicle").warnings[-1].endswith("matches what you asked for. Other events: 2.")
    # The one regular still of each 13 s would show a visitor, and a recap needs the yard as it was between them.
    stills_s = [still_time_s(path) for path in summarize(video, preset="events", export="stills").files]
    gaps = range(2), range(10, 14), range(22, 26)
    assert [any(at_s in gap for at_s in stills_s) for gap in gaps] == [True] * 3


def test_a_recap_needs_no_event(files, tmp_path, produce):
    summary, folder = produce(files[0], preset="recap", duration=2, zone="0.6,0,1,1")
    with av.open(folder / "reel.mp4") as reel:
        assert (summary.clips, reel.duration / av.time_base) == ([], 2)
