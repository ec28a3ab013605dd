"""What a release stored opens, whole, in every later one."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from keyclip.caption_corrections import Corrections
from keyclip.engines.celery.job_migration import from_format_1
from keyclip.schemas.summary import Summary
from keyclip.schemas.transcript import Transcript
from keyclip_classifier.scoring.trained_model import Model
from keyclip_cli.watch.ledger import Day, Ledger
from tests.support.repository_paths import STORED
from tests.support.stored_samples import holds


def test_a_job_opens_whole_and_its_corrections_get_a_stretch():
    stored = json.loads((STORED / "job-1.json").read_text()) | {"status": "succeeded"}
    job = from_format_1(json.dumps(stored).encode())
    state = job.state.model_dump(mode="json")
    facts = ("id", "status", "parent_id", "error", "created_at", "started_at", "owner", "idempotency_key", "timings_s")
    assert holds(state, {name: stored[name] for name in facts})
    inputs = {"options": stored["options"], "sources": [video["source"] for video in stored["inputs"]]}
    assert holds(job.inputs.model_dump(mode="json"), inputs)
    assert holds(job.summary.model_dump(mode="json"), stored["summary"])
    assert Corrections(job.inputs.corrections).caption(job.summary.clips[0]) == "Me."


@pytest.mark.parametrize(("name", "kind"), [("summary-1.json", Summary), ("transcript-1.json", Transcript)])
def test_a_record_opens_whole(name, kind):
    text = (STORED / name).read_text()
    assert holds(kind.model_validate_json(text).model_dump(mode="json"), json.loads(text))


def test_a_model_gives_the_scores_that_it_gave():
    scores = Model.load(STORED / "model-1.npz").scores({"mag_mean": np.array([1.0, 0]), "appeal": np.array([0, 9.0])})
    assert scores == pytest.approx([0.5, 1 / (1 + np.exp(-2))])


def test_a_queued_recut_keeps_the_models_captions_apart_and_a_withdrawn_one_withdrawn():
    stored = json.loads((STORED / "job-1.json").read_text()) | {"status": "queued", "summary": None}
    captions = ["A cyclist rides down a trail.", None, "Mine."]
    clips = [
        {"video": 0, "start_s": start, "end_s": start + 0.5, "caption": text} for start, text in enumerate(captions)
    ]
    stored["options"] |= {"clips": clips, "duration": None, "query": None}
    inputs = from_format_1(json.dumps(stored).encode()).inputs
    assert [edit.caption for edit in inputs.options.clips if edit.own_caption] == [None, "Mine."]
    assert inputs.corrections == []


def test_a_watched_folders_ledger_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger")) as database:
        database.executescript((STORED / "watch-ledger-1.sql").read_text())
        stored = [
            json.loads(record) for (record,) in database.execute("SELECT record FROM recordings ORDER BY start_s")
        ]
    with closing(Ledger(tmp_path / "ledger")) as ledger:
        loaded = [own.model_dump(mode="json") for own in ledger.events_around(Day("front door", "2026-03-14"))]
        assert (len(loaded), ledger.waiting_count()) == (4, 0)
    assert holds(loaded, stored)
