"""An OpenAI-compatible server writes the notes. One that is slow or fails costs a warning, and nothing else."""

import json
import os
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest

from harness.servers import free_port, stop, wait_until
from keyclip.errors import KeyclipError
from keyclip.media.video_info import VideoInfo
from keyclip.models.download import model_folder
from keyclip.models.registry import load_model, model_version
from keyclip.options import Options
from keyclip.schemas.source import Source
from keyclip.schemas.summary import Chapter, SummarisedVideo, Summary
from keyclip.schemas.transcript import Sentence, Speech, Transcript
from keyclip.settings import Settings, load_settings
from keyclip_classifier.notes.llm_client import load_llm
from keyclip_classifier.notes.llm_writer import LIMITS
from keyclip_classifier.notes.notes_step import write_notes
from tests.support.written_talks import BREAD, SENTENCE_S, VOLCANOES, write_transcript

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"
KEY = "sk-not-to-be-shown"


@pytest.fixture
def real_server():
    folder, port = str(model_folder(SMALL_MODEL, Settings())), free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--host=127.0.0.1", f"--port={port}"]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}
    process = psutil.Popen([*command, "--device=cpu"], env=os.environ | offline)
    try:
        wait_until(lambda: httpx.get(f"http://127.0.0.1:{port}/health").is_success, 300)
        yield {"KEYCLIP_LLM_URL": f"http://127.0.0.1:{port}"}
    finally:
        stop(process)


@pytest.mark.slow
def test_a_real_server_writes_the_notes(tmp_path, keyclip, summarize, real_server):
    talk = write_transcript(tmp_path / "talk.vtt", VOLCANOES)
    settings = real_server | {"KEYCLIP_LLM_TIMEOUT_S": "600"}
    ran = keyclip("summarize", talk, "--export=notes", "--no-captions", "--json", "-o", tmp_path / "out", **settings)
    written, built_in = Summary.model_validate_json(ran.stdout), summarize(talk)
    assert not [warning for warning in written.warnings if warning.startswith("The LLM server")]
    assert written.synopsis != built_in.synopsis
    assert "volcan" in written.synopsis.casefold()
    assert written.chapters[0].key_points not in ([], built_in.chapters[0].key_points)
    assert 2 <= len(written.chapters[0].title.split()) <= 8


@contextmanager
def scripted_server(respond):
    """Gives its address, and the requests that it gets. `respond` writes the answer to each."""
    requests, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.ended, self.number = ended, len(requests)
            with suppress(ConnectionError):
                respond(self)

        def do_GET(self):
            reply(self, 200, {"data": [{"id": "listed"}]})

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            ended.set()
            server.shutdown()


def reply(handler, status, body):
    handler.send_response(status)
    handler.end_headers()
    handler.wfile.write(json.dumps(body).encode())


def answering(text):
    return lambda handler: reply(handler, 200, {"choices": [{"message": {"content": text}}]})


def dribble(handler):
    handler.send_response(200)
    handler.end_headers()
    while not handler.ended.wait(0.05):
        handler.wfile.write(b" ")


def notes(said=VOLCANOES + BREAD, **settings):
    """Of one chapter."""
    sentences = [
        Sentence(start_s=SENTENCE_S * number, end_s=SENTENCE_S * number + 9, text=text)
        for number, text in enumerate(said)
    ]
    duration_s, vectors = SENTENCE_S * len(said), load_model("text_embedder", Settings())(said)
    speech = Speech(Transcript(language="en", sentences=sentences), vectors, np.ones(len(said)))
    size = {"duration_s": duration_s, "width": 0, "height": 0}
    summary = Summary(
        videos=[SummarisedVideo(name="talk", scores=[], **size)],
        clips=[],
        chapters=[Chapter(start_s=0, end_s=duration_s, title="Built in")],
    )
    return write_notes(
        {0: Source(name="talk", fingerprint="", content="")},
        {0: VideoInfo(stream_index=0, origin_s=0, **size)},
        {0: speech},
        {0: []},
        summary,
        options=Options(),
        sentence_scorer=load_model("sentence_scorer", Settings()),
        llm=load_llm(Settings(**settings)),
    )


@pytest.mark.parametrize(
    ("respond", "cause", "requests_made"),
    [
        (lambda handler: handler.ended.wait(), "did not answer in time", 1),
        (dribble, "did not answer in time", 1),
        (lambda handler: None, "could not be reached, or broke off", 1),
        (lambda handler: reply(handler, 401, {"error": f"Bad key {KEY}"}), "answered with HTTP status 401", 1),
        (lambda handler: reply(handler, 200, ["something", "else"]), "did not answer as OpenAI's API does", 1),
        (answering("word " * 300_000), "far too long", 1),
        (answering(None), "could not use 4 of the LLM server's 4 answers", 4),
        (answering("and so on " * 200), "could not use 4 of the LLM server's 4 answers", 4),
    ],
    ids=["silent", "dribbling", "hanging up", "refusing", "another API", "flooding", "empty", "rambling"],
)
def test_a_bad_server_leaves_the_built_in_notes_and_one_warning(respond, cause, requests_made):
    with scripted_server(respond) as (url, requests):
        summary = notes(llm_url=url, llm_api_key=KEY, llm_timeout_s=2 if "in time" in cause else 60)
    (warning,) = summary.warnings
    assert cause in warning
    assert KEY not in warning
    assert len(requests) == requests_made
    assert summary.synopsis
    assert summary.model_copy(update={"warnings": []}) == notes()


def test_a_long_transcript_goes_in_parts_and_what_was_written_before_a_failure_stays():
    def respond(handler):
        is_working = handler.number <= 5
        answering("<think>Hm.</think>Title: **Lava and loaves**")(handler) if is_working else reply(handler, 500, {})

    said = [f"In part {number}, {BREAD[number % 5]}" for number in range(100)]
    with scripted_server(respond) as (url, requests):
        summary = notes(said, llm_url=f"{url}/v1/", llm_api_key=KEY)
    prompts = [body["messages"][0]["content"] for _, _, body in requests]
    assert all(f"In part {number}," in "".join(prompts[:3]) for number in range(100))
    assert max(map(len, prompts)) < LIMITS.part_bytes + 300
    sent = {(path, headers["Authorization"], body["model"]) for path, headers, body in requests}
    assert sent == {("/v1/chat/completions", f"Bearer {KEY}", "listed")}
    assert (summary.chapters[0].title, summary.chapters[0].key_points) == ("Lava and loaves", ["Lava and loaves"])
    assert "status 500, so some titles and notes" in summary.warnings[0]


def test_the_command_sends_the_key_and_keeps_a_models_words_as_text(tmp_path, keyclip):
    talk, output = write_transcript(tmp_path / "talk.vtt", VOLCANOES), tmp_path / "out"
    with scripted_server(answering("<img src=x> [a link](b)")) as (url, requests):
        ran = keyclip(
            "summarize", talk, "--export=notes,html", "-o", output, KEYCLIP_LLM_URL=url, KEYCLIP_LLM_API_KEY=KEY
        )
    assert {headers["Authorization"] for _, headers, _ in requests} == {f"Bearer {KEY}"}
    assert KEY not in ran.stdout + ran.stderr + "".join(path.read_text() for path in output.iterdir())
    assert "## &lt;img src=x&gt; \\[a link\\](b)" in (output / "notes.md").read_text()
    assert "<li>&lt;img src=x&gt;" in (output / "report.html").read_text()


def test_a_result_made_without_the_server_does_not_count_as_done():
    url = "http://127.0.0.1:11434"
    settings = [{"llm_model": "a"}, {"llm_url": url}, {"llm_url": url, "llm_model": "a"}]
    assert len({model_version("llm", Settings(**given)) for given in settings}) == 3


def test_an_address_without_its_scheme_is_refused(monkeypatch):
    monkeypatch.setenv("KEYCLIP_LLM_URL", "localhost:11434")
    with pytest.raises(KeyclipError, match="KEYCLIP_LLM_URL: give an http://"):
        load_settings()
