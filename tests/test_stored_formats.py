"""What a release stored opens, whole, in every later one."""

import json
from pathlib import Path

import numpy as np
import pytest

from keyclip.caption_corrections import Corrections
from keyclip.schemas.job import JobRecord
from keyclip.schemas.summary import Summary
from keyclip.schemas.transcript import Transcript
from keyclip_classifier.scoring.trained_model import Model

STORED = Path(__file__).with_name("stored")


def holds(loaded, stored):
    """Later versions may add fields, and may drop none."""
    if isinstance(stored, dict):
        return all(key in loaded and holds(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(holds, loaded, stored))
    return loaded == stored


def test_a_job_opens_whole_and_its_corrections_get_a_stretch():
    stored = json.loads((STORED / "job-1.json").read_text())
    job = JobRecord.model_validate_json(json.dumps(stored))
    assert (stored.pop("format"), stored["inputs"][0].pop("corrections")) == (1, {"1200": "Me."})
    assert holds(job.model_dump(mode="json"), stored)
    assert Corrections(job.corrections).caption(job.summary.clips[0]) == "Me."


@pytest.mark.parametrize(("name", "kind"), [("summary-1.json", Summary), ("transcript-1.json", Transcript)])
def test_a_record_opens_whole(name, kind):
    text = (STORED / name).read_text()
    assert holds(kind.model_validate_json(text).model_dump(mode="json"), json.loads(text))


def test_a_model_gives_the_scores_that_it_gave():
    scores = Model.load(STORED / "model-1.npz").scores({"mag_mean": np.array([1.0, 0]), "appeal": np.array([0, 9.0])})
    assert scores == pytest.approx([0.5, 1 / (1 + np.exp(-2))])
