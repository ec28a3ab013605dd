"""Checks on real footage. They run with `--real-data FOLDER`."""

import csv
import re

import av
import numpy as np
import pytest
from scipy.stats import spearmanr

from keyclip.media.frame_reader import FrameReader, Moment
from tests.support.reader_shortcuts import Reading
from tests.support.spliced_footage import splice
from tests.support.synthetic_videos import write_video


def table(path):
    rows = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
    assert rows, f"{path} has no rows"
    return rows


@pytest.mark.parametrize("of_formats", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["formats", "footage"])
def test_every_file_has_its_duration_and_aspect(real_data, summarize, of_formats):
    for row in table(real_data / "expected.tsv"):
        if row["display_aspect"] and row["file"].startswith("formats/") == of_formats:
            summary = summarize(real_data / row["file"], transcribe=False)
            (video,) = summary.videos
            assert video.duration_s == pytest.approx(float(row["duration_s"]), abs=0.6), row["file"]
            assert video.width / video.height == pytest.approx(float(row["display_aspect"]), abs=0.005), row["file"]
            assert summary.clips or "black" in row["special"], row["file"]
            assert not any("damaged" in warning or "cut short" in warning for warning in summary.warnings), row["file"]


@pytest.mark.slow
def test_captions_name_the_subject(real_data, summarize):
    rows = [row for row in table(real_data / "expected.tsv") if row["subject"]]
    texts = {row["subject"]: summarize(real_data / row["file"], captions=True, transcribe=False).text for row in rows}
    missed = {subject: text for subject, text in texts.items() if not re.search(rf"\b({subject})", text.lower())}
    assert len(missed) <= 2, missed


def test_the_empty_scene_is_never_chosen(real_data, summarize):
    for row in table(real_data / "fixed-camera.tsv"):
        summary = summarize(real_data / row["file"])
        stretches_s = np.array([stretch.split("-") for stretch in row["empty_s"].split()], float)
        scores = np.array(summary.videos[0].scores)
        empty = np.array([any(start <= at + 0.5 <= end for start, end in stretches_s) for at in range(len(scores))])
        assert summary.clips
        assert not any(start <= clip.keyframe.time_s <= end for clip in summary.clips for start, end in stretches_s)
        assert scores[empty].mean() < scores[~empty].mean() / 2


@pytest.mark.tvsum
def test_the_default_scorer_agrees_with_tvsums_raters(real_data, keyclip):
    result = keyclip("evaluate", real_data / "tvsum", "--folds", real_data / "tvsum-folds.tsv")
    tau, auc = re.search(r"All: 40 videos, tau (\S+), AUC (\S+)", result.stdout).groups()
    assert float(tau) >= 0.22
    assert float(auc) >= 0.75


def test_every_file_with_clips_gives_a_reel_that_decodes_in_full(real_data, produce):
    for row in table(real_data / "expected.tsv"):
        if row["file"].startswith("formats/") and row["display_aspect"] and "black" not in row["special"]:
            summary, folder = produce(real_data / row["file"], export="all")
            with av.open(folder / "reel.mp4") as reel:
                frames = list(reel.decode(*reel.streams.video, *reel.streams.audio))
                pictures = [frame for frame in frames if isinstance(frame, av.VideoFrame)]
                length_s = float(len(pictures) / reel.streams.video[0].average_rate)
            assert not any(frame.is_corrupt for frame in frames), row["file"]
            assert length_s == pytest.approx(summary.clips[-1].reel_end_s, abs=0.002), row["file"]
            assert pictures[0].width / pictures[0].height == pytest.approx(float(row["display_aspect"]), abs=0.02)
            assert (len(frames) > len(pictures)) == (row["audio_track"] == "yes"), row["file"]


# Model-labelled: what one might type to find each clip, and where in the clip its subject is in view.
QUERIES = {
    "room_people_one_by_one.mp4": ("someone walking through a room", 8),
    "road_overhead_cars.mp4": ("a car on the road", 3),
    "bottles_on_table.mp4": ("water bottles", 0),
    "tree_window.avi": ("a tree outside the window", 0),
    "marathon.mkv": ("people running a race", 0),
    "cyclist_selfie.mp4": ("a cyclist with a helmet", 0),
    "street_riot.mp4": ("a crowd in the street", 0),
    "squirrel.mp4": ("the squirrel", 0),
    "cockatoo.mp4": ("a white bird", 0),
    "cat_spinning.mp4": ("a kitten playing", 0),
    "screencast_webcam.mp4": ("a computer screen", 0),
    "nasa_hot_fire_promo.mkv": ("a rocket", 20),
    "hand_moving_box.mp4": ("a hand holding a box", 0),
    "rooftop_skyline.mp4": ("the city skyline", 0),
}


@pytest.mark.slow
def test_queries_find_their_clip_in_spliced_footage(real_data, summarize, tmp_path):
    video = tmp_path / "spliced.mp4"
    spans = splice(video, {real_data / "footage" / name: start_s for name, (_, start_s) in QUERIES.items()})
    firsts = {name: summarize(video, query=query).clips[:1] for name, (query, _) in QUERIES.items()}
    missed = [
        name
        for name, clips in firsts.items()
        if not clips or not spans[name][0] <= clips[0].keyframe.time_s < spans[name][1]
    ]
    assert len(missed) <= 0.2 * len(QUERIES), missed
    for query in ("an elephant", "a pizza", "a sailing boat", "snow skiing", "a birthday cake"):
        assert not summarize(video, query=query).clips, query


@pytest.mark.slow
def test_real_footage_scores_alike_at_other_rates_and_sizes(real_data, summarize, tmp_path):
    reading = Reading(real_data / "footage/nasa_hot_fire_promo.mkv")

    def scores(fps, size):
        pictures = FrameReader(reading.file, reading.video).frames([[Moment(at / fps) for at in range(50 * fps)]])
        frames = (display.yuv(frame, size) for frame, display in pictures)
        first, fast = next(frames), {"preset": "ultrafast"}
        video = write_video(tmp_path / f"{fps}.mp4", lambda t: next(frames) if t else first, 50, fps=fps, options=fast)
        return summarize(video).videos[0].scores

    agreement = spearmanr(scores(30, (1920, 1080)), scores(3, (640, 360))).statistic
    print(f"Rank correlation: {agreement:.3f}")
    assert agreement >= 0.85


def test_real_cameras_give_their_known_events(real_data, summarize):
    assert summarize(real_data / "cameras/brightness_change.avi", preset="events").clips == []
    traffic = summarize(real_data / "cameras/traffic_camera.mp4", zone="0.493,0.739,0.657,0.915")
    assert [clip.event_s[0] for clip in traffic.clips] == pytest.approx([0.4, 14.4, 21.7], abs=1)
    assert summarize(real_data / "footage/road_overhead_cars.mp4", only="person").clips == []
    room = summarize(real_data / "footage/room_people_one_by_one.mp4", preset="events")
    assert [clip.objects for clip in room.clips] == [{"person": 1}] * 6
