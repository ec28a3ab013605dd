"""What the command caches under a video's hash is made from that video's bytes, whatever happens to the file."""

import itertools
import os
import shutil

import numpy as np
import pytest

from keyclip.errors import KeyclipError
from keyclip.options import Options
from tests.support.synthetic_videos import drifting, speech, write_video

_SHIFTS_S = itertools.count()


@pytest.fixture
def ride(tmp_path):
    """A video that no cache knows, with an untouched copy and a blank one of its size in bytes beside it."""
    shift_s = next(_SHIFTS_S) / 7
    video = write_video(tmp_path / "ride.mp4", lambda t: drifting("china", t + shift_s), 4, sound=speech(4))
    blank = write_video(tmp_path / "blank.mp4", lambda t: np.zeros_like(drifting("china", t)), 4, sound=speech(4))
    os.truncate(blank, video.stat().st_size)
    shutil.copy2(video, tmp_path / "original.mp4")
    return video


def replace(video):
    video.with_name("blank.mp4").replace(video)


def rewrite(video):
    with video.open("r+b") as file:
        file.write(video.with_name("blank.mp4").read_bytes())


def recopy_with_old_times(video):
    before = video.stat()
    rewrite(video)
    os.utime(video, ns=(before.st_atime_ns, before.st_mtime_ns))


def cached(engine, job):
    return sorted(path.name for path in (engine.storage.cache.root / job.inputs.sources[0].artifacts_prefix).glob("*"))


@pytest.mark.parametrize("change", [replace, rewrite, recopy_with_old_times])
def test_a_changed_file_fails_and_spoils_nothing_for_the_original(engine, summarize, ride, change):
    job = engine.job(ride, Options(captions=False, reel=False))
    change(ride)
    with pytest.raises(KeyclipError, match="changed while it was being read"):
        engine.run_one(job, lambda job: None)
    assert cached(engine, job) == []
    summary = summarize(ride.with_name("original.mp4"))
    assert [clip.keyframe.blank for clip in summary.clips] == [False]
    assert cached(engine, job)


@pytest.mark.parametrize("transcribe", [False, True])
def test_no_keyframe_caption_or_transcript_comes_from_a_changed_file(engine, extract, ride, transcribe):
    extract(ride)
    job = engine.job(ride, Options(reel=False, transcribe=transcribe))
    before = cached(engine, job)
    assert before
    recopy_with_old_times(ride)
    with pytest.raises(KeyclipError, match="changed while it was being read"):
        engine.run_one(job, lambda job: None)
    # These two are made from the features alone.
    assert [name for name in cached(engine, job) if not name.startswith(("text_frames", "topics"))] == before


def test_a_change_in_the_middle_of_a_step_stops_its_reading(engine, ride, capfd):
    from keyclip.media.demuxer import VideoFile

    storage, source = engine.storage, engine.job(ride, Options(), "join").inputs.sources[0]
    with VideoFile(lambda: storage.open_video(source), storage.settings).open() as demuxer:
        recopy_with_old_times(ride)
        with pytest.raises(KeyclipError, match="changed while it was being read"):
            list(demuxer.packets(demuxer.container.streams.video[0]))
    assert capfd.readouterr().err == ""


def test_new_times_or_permissions_do_no_harm(engine, ride):
    with engine.storage.open_video(engine.job(ride, Options(), "join").inputs.sources[0]) as file:
        start = file.read(100)
        ride.touch()
        ride.chmod(0o600)
        assert start + file.read() == ride.with_name("original.mp4").read_bytes()
