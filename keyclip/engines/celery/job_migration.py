"""Brings a job record of format 1, which held everything in one value, up to date."""

import json
from itertools import zip_longest
from typing import Any

from keyclip.schemas.job import CurrentStep, JobBase, JobInputs, JobRecord, JobState
from keyclip.schemas.summary import Summary

_KEPT_FIELDS = (*JobBase.model_fields, "owner", "idempotency_key", "webhook_url")
_STAGE_OF_PHASE = {
    **dict.fromkeys(("probe", "chunk", "join"), "extract_features"),
    **dict.fromkeys(("survey", "describe"), "match"),
    "sentences": "transcribe",
    "select": "classify",
}


def is_format_1(stored: bytes) -> bool:
    return bool(json.loads(stored).get("format") == 1)


def from_format_1(stored: bytes) -> JobRecord:
    """An unfinished job starts again, as what its steps made is under keys that are no longer derived."""
    job = json.loads(stored)
    shown = job["summary"]["clips"] if job["summary"] else []
    _mark_own_captions(job, shown)
    inputs = JobInputs.model_validate(
        {
            "sources": [video["source"] for video in job["inputs"]],
            "options": job["options"],
            "corrections": [*_keyframe_corrections(job), *(clip for clip in shown if clip["own_caption"])],
        }
    )
    summary = Summary.model_validate(job["summary"]) if job["summary"] else None
    job["name"] = inputs.name
    state = JobState.model_validate({name: job[name] for name in _KEPT_FIELDS})
    if not state.finished:
        state.timings_s = {"save": job["timings_s"].get("save", 0)}
        return JobRecord(state, inputs)
    state.step = CurrentStep(stage=_STAGE_OF_PHASE.get(job["phase"], job["phase"]))
    state.tries, state.timings_s = {}, job["timings_s"]
    return JobRecord(state, inputs, summary)


def _mark_own_captions(job: dict[str, Any], shown: list[dict[str, Any]]) -> None:
    """The user's clips held the model's captions too, unmarked. One sent without its correction withdrew that."""
    for edit, clip in zip_longest(job["options"]["clips"] or [], shown):
        if edit is None or edit["video"] >= len(job["inputs"]):
            continue
        video = job["inputs"][edit["video"]]
        is_own = clip["own_caption"] if clip else edit["caption"] not in (None, *video["captions"].values())
        edit["own_caption"] = is_own or edit["caption"] is None
        if not is_own:
            inside = [ms for ms in video["corrections"] if edit["start_s"] <= int(ms) / 1000 < edit["end_s"]]
            video["corrections"] = {ms: text for ms, text in video["corrections"].items() if ms not in inside}


def _keyframe_corrections(job: dict[str, Any]) -> list[dict[str, Any]]:
    """Each was tied to a keyframe's time, and becomes a stretch of one millisecond."""
    return [
        {"video": index, "start_s": int(time_ms) / 1000, "end_s": (int(time_ms) + 1) / 1000, "caption": caption}
        for index, video in enumerate(job["inputs"])
        for time_ms, caption in video["corrections"].items()
    ]
