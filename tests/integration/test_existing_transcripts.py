"""Speech by default, words that exist already, and corrected sentences: by the command, from Python and over HTTP."""

import json
import shutil

import av
import httpx
import numpy as np
import pysubs2
import pytest

from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.options import Options
from tests.support import synthetic_talks
from tests.support.synthetic_talks import needs_espeak
from tests.support.synthetic_videos import RATE_HZ, hiss, texture, write_video

pytestmark = needs_espeak
BARE = {"captions": False, "reel": False}


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    samples, said = synthetic_talks.talk({"volcanoes": synthetic_talks.TOPICS["volcanoes"]}, fillers_each=0)
    path = tmp_path_factory.mktemp("talk") / "talk.mp4"
    return write_video(path, lambda t: texture(1), len(samples) / RATE_HZ, fps=1, sound=samples), said


@pytest.fixture
def video(talk, tmp_path):
    (tmp_path / "in").mkdir()
    return shutil.copy(talk[0], tmp_path / "in") and tmp_path / "in" / "talk.mp4"


def write_cues(path, cues):
    document = pysubs2.SSAFile()
    for start_s, end_s, text in cues:
        document.append(pysubs2.SSAEvent(start=round(start_s * 1000), end=round(end_s * 1000), text=text))
    document.save(path)
    return path


def spelt(said, word):
    """The talk's sentences with a word that is never said, which shows where a result's words are from."""
    return [(start_s, end_s, f"Tutor: {text.replace('lava', word)}") for start_s, end_s, text, _ in said]


def words_in(folder):
    return " ".join(sentence["text"] for sentence in json.loads((folder / "transcript.json").read_text())["sentences"])


def test_a_talk_is_transcribed_unless_that_is_turned_off(video, tmp_path, summarize):
    assert "volcano" in summarize(video, duration="100%").text
    silenced = summarize(video, transcribe=False)
    assert ("transcript.json" in silenced.files, silenced.warnings) == (False, [])
    events = summarize(video, preset="events", sentences=[{"start_s": 0, "end_s": 1, "text": "Hello."}])
    assert ("transcript.json" in events.files, "sentences are not used" in "".join(events.warnings)) == (False, True)

    remark = np.concatenate([synthetic_talks.spoken("Look at the water over there."), hiss(12, 0.05)])
    ride = write_video(tmp_path / "ride.mp4", lambda t: texture(1), len(remark) / RATE_HZ, fps=1, sound=remark)
    assert "transcript.json" not in summarize(ride).files
    assert "Look at" in summarize(ride, language="en").text


def test_a_sidecar_is_used_and_a_changed_one_is_read_again(video, talk, produce):
    for word in ("magma", "basalt"):
        write_cues(video.with_name("talk.en.srt"), spelt(talk[1], word))
        summary, folder = produce(video, reel=False)
        transcript = json.loads((folder / "transcript.json").read_text())
        assert (words_in(folder).count(word), summary.warnings) == (3, [])
        assert (transcript["source"], transcript["sentences"][0]["speaker"]) == ("talk.en.srt", "Tutor")
    assert "basalt" not in words_in(produce(video, reel=False, transcript="none")[1])


def test_the_videos_own_track_is_used(talk, tmp_path, produce):
    path = tmp_path / "talk.mkv"
    srt = write_cues(tmp_path / "cues.srt", spelt(talk[1], "magma"))
    with av.open(talk[0]) as plain, av.open(srt) as cues, av.open(path, "w") as muxed:
        streams = {stream: muxed.add_stream_from_template(stream) for stream in [*plain.streams, *cues.streams]}
        for packet in [*plain.demux(), *cues.demux()]:
            if packet.size:
                packet.stream = streams[packet.stream]
                muxed.mux(packet)
    _, folder = produce(path, reel=False)
    assert words_in(folder).count("magma") == 3
    assert json.loads((folder / "transcript.json").read_text())["source"] == "subtitle track 1"


def test_a_reels_track_is_read_and_its_captions_are_not(video, talk, tmp_path, produce):
    whole = {"start_s": 0, "end_s": talk[1][-1].end_s}
    given = write_cues(tmp_path / "words.vtt", spelt(talk[1], "magma"))
    spoken = produce(video, transcript=given, clips=[whole])[1] / "reel.mp4"
    assert words_in(produce(spoken, reel=False)[1]).count("magma") == 3
    captioned = produce(video, transcribe=False, clips=[whole | {"caption": "A man stands by a wall."}])[1] / "reel.mp4"
    assert "volcano" in words_in(produce(captioned, reel=False)[1])


@pytest.mark.parametrize(
    ("cues", "cause"),
    [
        ([(at, at + 1, f"FrameCnt: {at} [iso: 100] [latitude: 47.{at}] [rel_alt: 3.2]") for at in range(15)], None),
        ([(at, at + 5, "A man in a red coat stands in front of a large grey wall.") for at in (0, 5, 10)], "pictures"),
        ([(1, 3, "Meanwhile, on the other side of town.")], "leaves out most"),
        ([(at, at + 4, "Next on the agenda is the budget for the bridge.") for at in range(0, 600, 5)], "video ends"),
    ],
)
def test_a_sidecar_that_is_not_the_speech_is_passed_over(video, produce, cues, cause):
    write_cues(video.with_suffix(".srt"), cues)
    summary, folder = produce(video, reel=False)
    assert "volcano" in words_in(folder)
    assert [cause in warning for warning in summary.warnings] == ([True] if cause else [])


def test_a_given_transcript_that_does_not_fit_is_refused(video, tmp_path, summarize):
    other = write_cues(tmp_path / "other.vtt", [(at, at + 4, "We turn to the budget.") for at in range(0, 600, 5)])
    with pytest.raises(KeyclipError, match=r"other\.vtt does not fit this video: it runs from 0:00\.0 to 9:59"):
        summarize(video, transcript=other)


def test_a_transcript_alone_gives_all_but_pictures_and_a_reel(talk, tmp_path, produce):
    summary, folder = produce(write_cues(tmp_path / "call.vtt", spelt(talk[1], "magma")), export="all", duration="100%")
    assert "magma" in summary.text
    assert {"summary.vtt", "transcript.json", "report.html", "chapters.txt"} <= set(summary.files)
    assert not [name for name in summary.files if name.endswith((".mp4", ".jpg", ".edl"))]
    assert "<v Tutor>" in (folder / "transcript.vtt").read_text()


def test_in_a_folder_a_sidecar_is_no_input_and_a_change_to_it_is_not_skipped(video, talk, tmp_path, keyclip):
    """Neither Whisper nor the captioner can be loaded here."""
    folder, result = video.parent, tmp_path / "in" / "out"
    write_cues(folder / "call.vtt", spelt(talk[1], "pumice"))
    (tmp_path / "fix.csv").write_text(f"start,end,text\n0,{talk[1][0].end_s:.1f},Etna erupts when rock melts.\n")

    def run(source, output, *flags):
        ran = keyclip(
            "summarize", source, "-o", output, "--no-captions", "--no-reel", *flags, KEYCLIP_TRANSCRIBER="no/such"
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout + ran.stderr

    write_cues(folder / "talk.transcript.vtt", spelt(talk[1], "magma"))
    assert "2 summarised" in run(folder, result)
    write_cues(folder / "talk.transcript.vtt", spelt(talk[1], "basalt"))
    run(video, result / "talk.keyclip", "--sentences", tmp_path / "fix.csv")
    write_cues(folder / "talk.transcript.vtt", spelt(talk[1], "granite"))
    assert "1 summarised, 1 done before" in run(folder, result)
    assert words_in(result / "talk.keyclip").startswith("Etna erupts when rock melts. The granite")


def test_a_server_takes_transcripts_and_keeps_corrected_sentences(video, talk, tmp_path, server):
    def words(job):
        return " ".join(each["text"] for each in json.loads(client.file(job.id, "transcript.json"))["sentences"])

    def recut(job, **changes):
        return client.wait(client.recut(job.id, **changes).id)

    write_cues(video.with_suffix(".vtt"), spelt(talk[1], "magma"))
    with Client(server.url) as client:
        first = client.summarize(video, Options(**BARE))
        assert words(first).count("magma") == 3
        sentence = json.loads(client.file(first.id, "transcript.json"))["sentences"][1]
        fixed = recut(first, sentences=[sentence | {"text": "The ash from Vesuvius can destroy a whole village."}])
        client.delete(first.id)
        other = write_cues(tmp_path / "better.srt", spelt(talk[1], "basalt"))
        found = recut(recut(fixed, transcript=other), query="Vesuvius")
        assert (words(found).count("basalt"), found.options.transcript) == (2, ("better.srt",))
        assert "Vesuvius" in found.result.clips[0].speech
        assert b"Vesuvius" in client.file(found.id, "summary.srt")
        withdrawn = recut(found, sentences=[sentence | {"text": ""}], transcript=None, query=None)
        assert (withdrawn.options.transcript, withdrawn.options.sentences) == ((), ())
        assert ["volcano" in words(withdrawn), "basalt" in words(withdrawn), "Vesuvius" in words(withdrawn)] == [
            1,
            0,
            0,
        ]

        files = [("transcript", ("a.srt", other.read_bytes())), ("file", ("talk.mp4", video.read_bytes()))]
        sent = httpx.post(f"{server.url}/v1/jobs", files=files, data=BARE).json()
        assert words(client.wait(sent["id"])).count("basalt") == 3
        by_path = httpx.post(f"{server.url}/v1/jobs", files=files[1:], data={"transcript": str(other)})
        assert (by_path.status_code, "upload the file" in by_path.json()["detail"]) == (422, True)
