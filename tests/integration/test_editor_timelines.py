"""Editor timelines, checked as text: a library's reader would share its writer's mistakes."""

import json
import re
import wave
from fractions import Fraction
from xml.etree import ElementTree

import av
import numpy as np
import pytest

from tests.support.synthetic_videos import encode_sound, texture, tone, write_video

FILM, NTSC = Fraction(24_000, 1001), Fraction(30_000, 1001)
NASTY = 'A <b>"x"</b> & ]]> sign\n002  AX  V  C  \u2028* LOC: café'
TIMECODE = r"\d\d:\d\d:\d\d[:;]\d\d"


def footage(path, *, fps=25, layouts=(), timecode=None, size=(96, 54), seed=0, configure=lambda stream: None):
    """Three seconds, with a sound track for each layout."""
    path.parent.mkdir(exist_ok=True)

    def configure_picture(_container, stream):
        stream.metadata.update({"timecode": timecode} if timecode else {})
        configure(stream)

    silent = path.with_name("silent.mov") if layouts else path
    write_video(silent, lambda t: texture(seed, size), 3, fps=fps, configure=configure_picture)
    if layouts:
        with av.open(silent) as source, av.open(path, "w") as target:
            picture = target.add_stream_from_template(source.streams.video[0])
            picture.metadata.update(source.streams.video[0].metadata)
            packets = [packet for packet in source.demux(video=0) if packet.size]
            for packet in packets:
                packet.stream = picture
            for index, layout in enumerate(layouts):
                samples = np.tile(tone(3, hz=300 + 170 * index), (av.AudioLayout(layout).nb_channels, 1))
                packets += encode_sound(target, samples, layout=layout)
            target.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def clip(start_s, end_s, video=0, **more):
    return {"start_s": start_s, "end_s": end_s, "video": video} | more


class Timelines:
    def __init__(self, folder):
        self.edl, self.xml, self.otio = (
            (folder / f"timeline.{kind}").read_text(encoding="utf-8") for kind in ("edl", "xml", "otio")
        )
        self.sequence = next(ElementTree.fromstring(self.xml).iter("sequence"))
        self.files = [file for file in self.sequence.iter("file") if len(file)]
        self.pictures = self.sequence.findall("media/video/track/clipitem")
        self.audio_tracks = self.sequence.findall("media/audio/track")
        self.events = [line.split() for line in self.edl.splitlines() if line[:1].isdigit()]
        self.otio_tracks = {track["kind"]: track["children"] for track in json.loads(self.otio)["tracks"]["children"]}

    @property
    def otio_paths(self):
        return [item["media_references"]["DEFAULT_MEDIA"]["target_url"] for item in self.otio_tracks["Video"]]


@pytest.fixture(scope="module")
def export(produce):
    def run(videos, clips, **options):
        return Timelines(produce(videos, clips=clips, reel=False, export="otio,edl,xml", **options)[1])

    return run


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    return footage(tmp_path_factory.mktemp("stereo") / "my  ride & 100% é#1.mov", layouts=["stereo"])


def texts(element, *paths):
    return [element.findtext(path) for path in paths]


def times(item):
    return [int(text) for text in texts(item, "start", "end", "in", "out")]


def otio_frames(item, key="source_range"):
    return item[key]["start_time"]["value"], item[key]["duration"]["value"]


def check_references(sequence):
    """Ids are unique, a file is described where it first appears, and linked items name each other rightly."""
    places = {
        item.get("id"): [media_type, str(track_index), str(clip_index)]
        for media_type in ("video", "audio")
        for track_index, track in enumerate(sequence.findall(f"media/{media_type}/track"), 1)
        for clip_index, item in enumerate(track.findall("clipitem"), 1)
    }
    items = list(sequence.iter("clipitem"))
    assert len(places) == len(items) > 0
    described = set()
    for item in items:
        file = item.find("file")
        assert (file.find("pathurl") is None) == (file.get("id") in described)
        described.add(file.get("id"))
        together = [other.get("id") for other in items if times(other) == times(item)]
        links = {link.findtext("linkclipref"): link for link in item.findall("link")}
        assert set(links) == (set(together) if len(together) > 1 else set())
        for target, link in links.items():
            assert texts(link, "mediatype", "trackindex", "clipindex") == places[target]


def test_stereo_sound_has_two_linked_items_of_its_own(export, stereo):
    made = export(stereo, [clip(2, 3), clip(0, 1.2)])
    check_references(made.sequence)
    (file,) = made.files
    assert texts(file, "media/audio/channelcount", "media/audio/samplecharacteristics/samplerate") == ["2", "16000"]
    assert [times(item) for item in made.pictures] == [[0, 25, 50, 75], [25, 55, 0, 30]]
    assert [track.findtext("outputchannelindex") for track in made.audio_tracks] == ["1", "2"]
    for channel, track in zip("12", made.audio_tracks, strict=True):
        assert track.get("premiereTrackType") == "Stereo"
        for item, picture in zip(track.findall("clipitem"), made.pictures, strict=True):
            assert times(item) == times(picture)
            assert item.find("file").get("id") == file.get("id")
            assert texts(item, "sourcetrack/mediatype", "sourcetrack/trackindex", "enabled") == [
                "audio",
                channel,
                "TRUE",
            ]
    assert made.sequence.findtext("duration") == "55"
    assert [event[2] for event in made.events] == ["AA/V", "AA/V"]


def test_every_channel_of_every_kind_of_source_gets_a_track(tmp_path, export):
    layouts = [[], ["mono"], ["mono", "stereo"], ["5.1"]]
    videos = [footage(tmp_path / f"{index}.mov", layouts=tracks) for index, tracks in enumerate(layouts)]
    made = export(videos, [clip(0, 1, video) for video in range(4)])
    check_references(made.sequence)
    counts = [[audio.findtext("channelcount") for audio in file.findall("media/audio")] for file in made.files]
    assert counts == [[], ["1"], ["1", "2"], ["6"]]
    assert [track.get("premiereTrackType") for track in made.audio_tracks] == ["Stereo"] * 2 + ["Mono"] * 6
    played = [
        [(item.findtext("name"), int(item.findtext("sourcetrack/trackindex"))) for item in track.findall("clipitem")]
        for track in made.audio_tracks
    ]
    assert played == [
        [("2.mov", 2)],
        [("2.mov", 3)],
        [("1.mov", 1), ("2.mov", 1), ("3.mov", 1)],
        *([("3.mov", channel)] for channel in range(2, 7)),
    ]
    assert [event[2] for event in made.events] == ["V", "B", "AA/V", "AA/V"]
    assert re.findall(r"(?m)^(\d+) .*\n(AUD.*)", made.edl) == [("003", "AUD  3"), ("004", "AUD  3    4")]
    assert [item["OTIO_SCHEMA"] for item in made.otio_tracks["Audio"]] == ["Gap.1", *["Clip.2"] * 3]


@pytest.mark.parametrize(("audio_track", "enabled"), [(None, ["TRUE", "TRUE"]), (2, ["FALSE", "TRUE"])])
def test_only_the_sound_that_the_reel_plays_is_switched_on(tmp_path, export, audio_track, enabled):
    made = export(footage(tmp_path / "a.mov", layouts=["mono", "mono"]), [clip(0, 1)], audio_track=audio_track)
    assert [track.findtext("clipitem/enabled") for track in made.audio_tracks] == enabled
    assert made.pictures[0].findtext("enabled") == "TRUE"


def test_a_sound_file_has_no_picture_and_leaves_the_rate_to_the_videos(tmp_path, export, stereo):
    with wave.open(str(talk := tmp_path / "talk.wav"), "wb") as file:
        file.setparams((2, 2, 44_100, 0, "NONE", ""))
        file.writeframes(bytes(4 * 44_100 * 3))
    made = export([talk, stereo], [clip(1, 2, caption="Said"), clip(0, 1, 1)], transcribe=True)
    check_references(made.sequence)
    assert made.sequence.findtext("rate/timebase") == "25"
    assert [times(item) for item in made.pictures] == [[25, 50, 0, 25]]
    spoken = made.audio_tracks[0].find("clipitem")
    assert times(spoken) == [0, 25, 25, 50]
    assert texts(spoken, "marker/name", "file/media/audio/samplecharacteristics/samplerate") == ["Said", "44100"]
    assert spoken.find("file/media/video") is None
    assert [event[2] for event in made.events] == ["AA", "AA/V"]
    assert [item["OTIO_SCHEMA"] for item in made.otio_tracks["Video"]] == ["Gap.1", "Clip.2"]

    alone = export(talk, [clip(1, 2)], transcribe=True)
    check_references(alone.sequence)
    assert (alone.pictures, list(alone.otio_tracks)) == ([], ["Audio"])
    assert alone.sequence.findtext("media/video/format/samplecharacteristics/width") == "1920"


@pytest.mark.parametrize(
    ("rate", "timecode", "first", "used", "source_times"),
    [
        (NTSC, "14:09:42:10", 1_529_470, [30, 60], "14:09:43:10 14:09:44:10"),
        (FILM, "01:00:00:00", 86_400, [24, 48], "01:00:01:00 01:00:02:00"),
        (NTSC, "01:00:58;20", 109_652, [30, 60], "01:00:59;20 01:01:00;22"),
        (2 * NTSC, "00:09:58;40", 35_884, [60, 120], "00:09:59;40 00:10:00;40"),
        (25, "23:59:58:07", 2_159_957, [25, 50], "23:59:59:07 24:00:00:07"),
        (NTSC, "23:59:59;00", 2_589_378, [30, 60], "24:00:00;00 24:00:01;00"),
    ],
)
def test_the_start_timecode_counts_only_where_the_format_wants_it(
    tmp_path, export, rate, timecode, first, used, source_times
):
    made = export(footage(tmp_path / "a.mov", fps=rate, timecode=timecode), [clip(0, 1), clip(1, 2)])
    drops_frames, length = ";" in timecode, used[1] - used[0]
    item, (file,) = made.pictures[1], made.files
    assert times(item) == used * 2
    assert texts(item, "marker/in", "marker/out") == [str(used[0]), "-1"]
    assert texts(item, "rate/timebase", "rate/ntsc") == [str(round(rate)), "FALSE" if rate == 25 else "TRUE"]
    assert texts(file.find("timecode"), "string", "frame") == [timecode, str(first)]
    assert file.findtext("timecode/displayformat") == ("DF" if drops_frames else "NDF")

    record = [f"00:00:0{second}{timecode[8]}00" for second in range(3)]
    assert made.events[1][4:] == [*source_times.split(), *record[1:]]
    assert re.findall(f"LOC: ({TIMECODE})", made.edl) == record[:2]
    assert re.findall("FCM: (.*) FRAME", made.edl) == ["DROP" if drops_frames else "NON-DROP"]

    in_otio = made.otio_tracks["Video"][1]
    assert otio_frames(in_otio) == (first + used[0], length)
    assert otio_frames(in_otio["markers"][0], "marked_range") == (first + used[0], 0)
    assert otio_frames(in_otio["media_references"]["DEFAULT_MEDIA"], "available_range")[0] == first


def test_with_mixed_rates_in_and_out_count_the_sequences_frames(tmp_path, export):
    videos = [footage(tmp_path / f"{fps}.mov", fps=fps, timecode="10:00:00:05") for fps in (25, 15)]
    made = export(videos, [clip(2, 3), clip(1, 2, 1), clip(0.5, 1)])
    assert [element.findtext("rate/timebase") for element in (made.sequence, *made.pictures)] == ["30"] * 4
    # The first of the 25 frames a second to begin after 0.5 s is at 0.52 s, which is frame 15.6 of the sequence.
    assert [times(item) for item in made.pictures] == [[0, 30, 60, 90], [30, 60, 30, 60], [60, 74, 16, 30]]
    assert [item.findtext("marker/in") for item in made.pictures] == ["60", "30", "16"]
    assert made.pictures[0].findtext("duration") == "90"
    assert texts(made.files[0], "rate/timebase", "duration", "timecode/frame") == ["25", "75", "900005"]
    assert made.events[0][4:] == ["10:00:02:06", "10:00:03:06", "00:00:00:00", "00:00:01:00"]
    assert made.events[1][4:] == ["10:00:01:10", "10:00:02:10", "00:00:01:00", "00:00:02:00"]
    assert [item["source_range"]["start_time"]["rate"] for item in made.otio_tracks["Video"]] == [25, 15, 25]
    assert otio_frames(made.otio_tracks["Video"][0]) == (900_055, 25)


def test_an_edl_keeps_each_sources_way_of_counting(tmp_path, export):
    timecodes = ["10:00:00:00", "10:00:00;00"]
    videos = [footage(tmp_path / f"{index}.mov", fps=NTSC, timecode=start) for index, start in enumerate(timecodes)]
    made = export(videos, [clip(1, 2), clip(1, 2, 1), clip(0, 1)])
    assert [event[4] for event in made.events] == ["10:00:01:00", "10:00:01;00", "10:00:00:00"]
    assert [event[6] for event in made.events] == ["00:00:00:00", "00:00:01:00", "00:00:02:00"]
    assert re.findall(r"FCM: (.*) FRAME\s+(\d+)", made.edl) == [
        ("NON-DROP", "001"),
        ("DROP", "002"),
        ("NON-DROP", "003"),
    ]


def test_two_files_with_one_name_stay_two(tmp_path, export, keyclip):
    videos = [footage(tmp_path / f"day-{day}/a.mov", seed=day) for day in (1, 2)]
    (tmp_path / "clips.csv").write_text("start,end,video\n0,1,0\n0,1,1\n1,2,0\n")
    options = "--combine", "--no-captions", "--no-reel", "--export=otio,edl,xml", "--clips", tmp_path / "clips.csv"
    assert keyclip("summarize", *videos, *options, "-o", tmp_path / "out").returncode == 0
    in_folders = Timelines(tmp_path / "out")
    assert [file.findtext("pathurl") for file in in_folders.files] == [video.as_uri() for video in videos]
    assert [event[1] for event in in_folders.events] == ["AX", "AX2", "AX"]

    # As uploads are, these are known by their names alone. The third is the first again.
    uploads = export([*videos, videos[0]], [clip(0, 1, video) for video in range(3)], media_root="/card")
    assert uploads.otio_paths == ["/card/a.mov", "/card/a (2).mov", "/card/a.mov"]
    assert re.findall("FROM CLIP NAME: (.*)", uploads.edl) == ["a.mov", "a (2).mov", "a.mov"]
    assert [file.findtext("pathurl") for file in uploads.files] == [
        "file:///card/a.mov",
        "file:///card/a%20%282%29.mov",
    ]
    for made in in_folders, uploads:
        first, second, third = (item.find("file").get("id") for item in made.pictures)
        assert first == third != second


@pytest.mark.parametrize(
    ("root", "url", "path"),
    [
        (None, "", ""),
        ("/", "file:///", "/"),
        ("/Volumes/Day 1%20/", "file:///Volumes/Day%201%2520/", "/Volumes/Day 1%20/"),
        ("D:\\My footage\\", "file://localhost/D%3a/My%20footage/", "D:\\My footage\\"),
        ("\\\\nas\\vidéo", "file://nas/vid%C3%A9o/", "\\\\nas\\vidéo\\"),
        ("file://localhost/My%20disk/", "file:///My%20disk/", "/My disk/"),
        ("file:///D:/Day%201", "file://localhost/D%3a/Day%201/", "D:\\Day 1\\"),
        ("file://nas/video", "file://nas/video/", "\\\\nas\\video\\"),
        ("smb://nas/Day 1/a%23b", "smb://nas/Day%201/a%23b/", None),
    ],
)
def test_otio_has_plain_paths_and_the_others_have_urls(export, stereo, root, url, path):
    made = export(stereo, [clip(0, 1)], media_root=root)
    url += "my%20%20ride%20%26%20100%25%20%C3%A9%231.mov"
    assert made.otio_paths == [url if path is None else path + stereo.name]
    assert texts(made.files[0], "name", "pathurl") == [stereo.name, url]
    assert f"* FROM CLIP NAME: {stereo.name}\n* OTIO REFERENCE FROM: {url}\n" in made.edl


def test_pictures_keep_their_shape(tmp_path, export):
    def pixels_of(aspect):
        return lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", aspect)

    videos = [
        footage(tmp_path / "wide.mov", fps=2, size=(720, 576), configure=pixels_of(Fraction(64, 45))),
        footage(tmp_path / "odd.mov", fps=2, configure=pixels_of(Fraction(2))),
        footage(tmp_path / "phone.mov", fps=2, configure=lambda stream: stream.set_display_rotation(-90)),
    ]
    made = export(videos, [clip(0, 1), clip(0, 1, 1), clip(0, 3, 2)])
    paths = "media/video/format/samplecharacteristics", *["media/video/samplecharacteristics"] * 3
    shapes = [
        texts(element.find(path), "width", "height", "pixelaspectratio", "anamorphic")
        for element, path in zip([made.sequence, *made.files], paths, strict=True)
    ]
    portrait = ["54", "96", "square", "FALSE"]
    assert shapes == [portrait, ["720", "576", "PAL-601", "TRUE"], ["96", "54", None, None], portrait]


def test_a_caption_stays_text_in_its_one_marker(export, stereo):
    made = export(stereo, [clip(0, 1, caption=NASTY)])
    caption = " ".join(NASTY.split())
    assert [marker.findtext("name") for marker in made.sequence.iter("marker")] == [caption]
    assert [marker["name"] for items in made.otio_tracks.values() for marker in items[0]["markers"]] == [caption]
    assert len(made.events) == 1
    assert made.edl.splitlines()[-1] == f"* LOC: 00:00:00:00 RED     {caption}"


def test_a_timecode_with_one_digit_of_frames_is_kept(tmp_path, export):
    made = export(footage(tmp_path / "a.mov", fps=10, timecode="10:00:00:05"), [clip(0, 1)])
    assert "10:00:00:15 10:00:01:15" in made.edl
