"""Which transcript belongs to which video, and which files in a folder are inputs."""

import pytest

from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.storage.output_folder import OutputFolder
from keyclip.transcripts.pairing import pair_transcripts
from keyclip.transcripts.sidecars import sidecars_of
from keyclip_cli.batch.worklist import make_worklist

WORDS = "1\n00:00:01,000 --> 00:00:02,000\nWe begin at 9.\n"
TELEMETRY = "".join(
    f"{frame}\n00:00:00,{frame:03} --> 00:00:00,{frame + 1:03}\nFrameCnt: {frame} [iso: 100] [rel_alt: 3.{frame}]\n\n"
    for frame in range(9)
)


def filled(folder, *names):
    for name in names:
        (folder / name).write_text(TELEMETRY if name.startswith("DJI") else WORDS)
    return folder


@pytest.mark.parametrize(
    ("video", "beside", "expected"),
    [
        ("talk.mp4", ["talk.de.srt", "talk.en.srt", "TALK.VTT"], ["TALK.VTT", "talk.en.srt", "talk.de.srt"]),
        ("talk.mp4", ["talk-2.srt", "talk.part2.srt", "talking.srt", "talk.en.forced.srt", "talk.txt"], []),
        ("talk.mp4", ["talk_de.mp4", "talk_de.srt", "talk.mp4.srt"], ["talk.mp4.srt"]),
        ("Plan v1.2 [x].mp4", ["Plan v1.2 [x]-en-US.vtt"], ["Plan v1.2 [x]-en-US.vtt"]),
        (
            "GMT1_Recording_gallery_1920x1080.mp4",
            ["GMT1_Recording.cc.vtt", "GMT1_Recording.transcript.vtt"],
            ["GMT1_Recording.transcript.vtt", "GMT1_Recording.cc.vtt"],
        ),
        ("DJI_0001.MP4", ["DJI_0001.SRT"], []),
    ],
)
def test_sidecars_are_found_by_name_the_likeliest_first(tmp_path, video, beside, expected):
    assert [path.name for path in sidecars_of(filled(tmp_path, video, *beside) / video)] == expected


def test_keyclips_own_subtitles_are_no_sidecar(tmp_path):
    OutputFolder(tmp_path).write(["reel.mp4", "reel.srt"], lambda _name: [WORDS.encode()])
    filled(tmp_path, "reel.en.srt")
    assert [path.name for path in sidecars_of(tmp_path / "reel.mp4")] == ["reel.en.srt"]


def test_given_transcripts_pair_by_name_or_else_in_order():
    videos = ["a.mp4", "b.mp4"]
    assert pair_transcripts(videos, ["b.en.vtt", "a.srt"]) == [1, 0]
    assert pair_transcripts(videos, ["words/b.vtt"]) == [None, 0]
    assert pair_transcripts(videos, ["one.vtt", "two.vtt"]) == [0, 1]
    assert pair_transcripts(videos, ["", "a.vtt"]) == [None, 1]
    with pytest.raises(KeyclipError, match="name each after its video"):
        pair_transcripts(videos, ["one.vtt"])


def inputs(named, *, combine=False, **options):
    worklist = make_worklist(named, None, Options(**options), None, combine=combine)
    return [name for item in worklist.items for name in item.names]


def test_each_recording_in_a_folder_is_one_input(tmp_path):
    zoom = ["Z_Recording_640x360.mp4", "Z_Recording.m4a", "Z_Recording.transcript.vtt"]
    filled(tmp_path, *zoom, "call.srt", "call.vtt", "DJI_9.SRT", "memo.mp3", "memo.en.srt")
    assert inputs([tmp_path]) == ["call.srt", "memo.mp3", zoom[0]]
    assert inputs([tmp_path], combine=True) == ["memo.mp3", zoom[0]]
    assert inputs([tmp_path], transcribe=False) == [zoom[0]]
    assert inputs([tmp_path / "memo.en.srt", tmp_path / "memo.mp3"]) == ["memo.mp3"]


def test_a_combined_result_keeps_its_transcripts_and_corrections_without_a_bad_video(tmp_path):
    filled(tmp_path, "a.mp4", "b.mp4", "c.mp4")
    options = Options(transcript="c.vtt", sentences=[{"video": 2, "start_s": 0, "end_s": 1, "text": "Hello."}])
    (item,) = make_worklist([tmp_path], None, options, None, combine=True).items
    rest = item.without(item.videos[0]).options
    assert (rest.transcript, rest.sentences[0].video) == (("", "c.vtt"), 1)
