"""Brings job records of earlier formats up to date as they are read."""

from typing import Any


def upgraded_job(stored: Any) -> Any:
    return _from_format_1(stored) if isinstance(stored, dict) and stored.get("format") == 1 else stored


def _from_format_1(job: dict[str, Any]) -> dict[str, Any]:
    """It tied a correction to a keyframe's time, and kept the model's captions unmarked among the user's clips."""
    shown = job["summary"]["clips"] if job["summary"] else []
    for edit, clip in zip(job["options"]["clips"] or [], shown, strict=False):
        edit["own_caption"] = clip["own_caption"] or edit["caption"] is None
        if clip["keyframe"] and not clip["own_caption"]:  # Sent without its correction, which withdrew that.
            job["inputs"][clip["video"]]["corrections"].pop(str(round(clip["keyframe"]["time_s"] * 1000)), None)
    corrections = [
        {"video": video, "start_s": int(time_ms) / 1000, "end_s": (int(time_ms) + 1) / 1000, "caption": caption}
        for video, known in enumerate(job["inputs"])
        for time_ms, caption in known["corrections"].items()
    ]
    return job | {"format": 2, "corrections": corrections + [clip for clip in shown if clip["own_caption"]]}
