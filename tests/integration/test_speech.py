"""Transcripts, clips that follow speech, and queries, on talks that espeak-ng speaks."""

import json

import av
import numpy as np
import pysubs2
import pytest

from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.options import Options
from tests.support import synthetic_talks
from tests.support.synthetic_talks import needs_espeak, subtitled, write_sound
from tests.support.synthetic_videos import RATE_HZ, hiss, texture, tone, write_video

_SILENCE_S = 105


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """The silence before it puts a border between chunks into the middle of the talk."""
    samples, said = synthetic_talks.talk(fillers_each=3)
    samples = np.concatenate([np.zeros(_SILENCE_S * RATE_HZ), samples, np.zeros(10 * RATE_HZ)])
    path = tmp_path_factory.mktemp("talk") / "talk.mp4"
    write_video(path, lambda t: texture(1), len(samples) / RATE_HZ, fps=1, sound=samples, options={"g": "60"})
    return path, [
        sentence._replace(start_s=sentence.start_s + _SILENCE_S, end_s=sentence.end_s + _SILENCE_S) for sentence in said
    ]


def inside(clip, said):
    return [sentence for sentence in said if clip.start_s <= sentence.start_s and sentence.end_s <= clip.end_s]


@needs_espeak
def test_a_talk_is_summarised_by_whole_sentences_on_every_topic(talk, produce, extract):
    path, said = talk
    summary, folder = produce(path, transcribe=True, duration="24")
    assert said[0].end_s < extract(path).video.speech_starts_s[1] < said[-1].start_s
    transcript = json.loads((folder / "transcript.json").read_text())
    times_s = [(sentence["start_s"], sentence["end_s"]) for sentence in transcript["sentences"]]
    assert transcript["language"] == "en"
    assert np.abs(np.array(times_s) - [(sentence.start_s, sentence.end_s) for sentence in said]).max() < 1
    assert len(pysubs2.load(folder / "transcript.vtt")) == len(said)

    assert {sentence.topic for clip in summary.clips for sentence in inside(clip, said)} >= set(synthetic_talks.TOPICS)
    edges_s = [at_s for clip in summary.clips for at_s in (clip.start_s, clip.end_s)]
    assert not [(at_s, sentence) for at_s in edges_s for sentence in said if sentence.start_s < at_s < sentence.end_s]
    assert sum(clip.end_s - clip.start_s for clip in summary.clips) == pytest.approx(24, rel=0.1)
    scores = np.array(summary.videos[0].scores)
    on_topic, filler = (
        [scores[int(sentence.start_s) + 1] for sentence in said if bool(sentence.topic) == kind] for kind in (1, 0)
    )
    assert np.mean(on_topic) > np.mean(filler) + 0.2

    assert summary.text == " ".join(clip.speech for clip in summary.clips)
    assert subtitled(folder / "reel.srt") == summary.text
    with av.open(folder / "reel.mp4") as reel:
        assert reel.chapters()[0]["metadata"]["title"] == summary.chapters[0].title


@needs_espeak
def test_a_query_returns_its_topics_sentence_first_or_nothing(talk, summarize):
    path, said = talk
    for topic in synthetic_talks.TOPICS:
        assert [
            sentence.topic for sentence in inside(summarize(path, transcribe=True, query=topic).clips[0], said)
        ] == [topic]
    absent = summarize(path, transcribe=True, query="space travel")
    assert (absent.clips, absent.warnings) == ([], ["Nothing matches the query, so there are no clips."])


@needs_espeak
def test_sound_alone_is_summarised_on_a_server_unless_speech_is_turned_off(tmp_path, server):
    samples, _ = synthetic_talks.talk({"bread": synthetic_talks.TOPICS["baking bread"]}, fillers_each=0)
    path = write_sound(tmp_path / "memo.mp3", samples, "mp3")
    with Client(server.url) as client:
        job = client.summarize(path, Options(export="all"))
        assert (job.result.clips[0].keyframe, job.result.videos[0].width) == (None, 0)
        (tmp_path / "reel.mp4").write_bytes(client.file(job.id, "reel.mp4"))
        with av.open(tmp_path / "reel.mp4") as reel:
            assert (len(reel.streams.video), len(reel.streams.audio)) == (0, 1)
        found = client.wait(client.recut(job.id, query="oven").id).result
        assert ("oven" in found.clips[0].speech, "transcribe" in found.timings_s) == (True, False)
        with pytest.raises(KeyclipError, match="`transcribe` option"):
            client.summarize(path, Options(transcribe=False))


@needs_espeak
def test_a_foreign_talk_over_one_frame_matches_only_its_own_words(tmp_path, produce):
    sentences = ["Los perros son los mejores amigos de los niños.", "Mañana vamos a comprar fruta en el mercado."]
    samples = np.concatenate(
        [part for text in sentences for part in (synthetic_talks.spoken(text, "es"), np.zeros(RATE_HZ))]
    )
    video = write_video(tmp_path / "still.mp4", lambda t: texture(1), 0.1, sound=samples)
    assert "mercado" in produce(video, transcribe=True, query="el mercado")[0].clips[0].speech
    assert not produce(video, transcribe=True, query="los impuestos del gobierno")[0].clips


def test_silence_and_music_yield_no_words(tmp_path, produce):
    notes = np.random.default_rng(0).choice([262, 294, 330, 392, 440, 523], 60)
    fade = np.linspace(1, 0, RATE_HZ // 4) ** 2
    tune = np.concatenate([sum(tone(0.25, 0.3 / part, hz * part) for part in (1, 2, 3)) * fade for hz in notes])
    path = write_sound(tmp_path / "tune.m4a", np.concatenate([np.zeros(5 * RATE_HZ), tune, hiss(5, 0.01)]))
    summary, folder = produce(path, transcribe=True)
    assert json.loads((folder / "transcript.json").read_text())["sentences"] == []
    assert (summary.clips, summary.warnings[0][:19]) == ([], "No speech was heard")
