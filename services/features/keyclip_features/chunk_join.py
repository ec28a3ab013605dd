"""Joins a video's chunks into one set of features, adding what only the whole video can tell."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from keyclip.arrays import Arrays, Floats, runs
from keyclip.media.frame_reader import SAMPLES_PER_S, slot
from keyclip.media.video_info import VideoInfo
from keyclip.schemas import feature_columns
from keyclip.schemas.features import Features
from keyclip.schemas.summary import clock
from keyclip_features.background_model import find_background
from keyclip_features.cut_detection import find_cuts, shot_lengths_s
from keyclip_features.motion import Motion
from keyclip_features.pauses import find_pauses, quiet_places
from keyclip_features.visual_features import SAMPLING

_MOST_STRETCHES_NAMED = 10
_TORN_END_S = 2


def join_chunks(chunks: Iterable[Arrays], video: VideoInfo, embedder: str, object_names: list[str]) -> Features:
    joined = _concatenate(chunks)
    sample_s, picture_s = joined["sample_s"], joined["picture_s"]
    cuts = find_cuts(sample_s, joined["sample_motion"], joined["sample_value_change"])
    cuts_s = sample_s[cuts]

    sample_second = np.array([slot(at_s) // SAMPLES_PER_S for at_s in sample_s])
    sample_counts = np.bincount(sample_second, minlength=video.seconds)

    def per_second(values: Floats) -> Floats:
        means: Floats = np.bincount(sample_second, values, video.seconds) / np.maximum(sample_counts, 1)
        return means

    motion = dict(zip(Motion._fields, joined["sample_motion"].T * joined["sample_per_slot"], strict=True))
    motion["change_levels"][cuts] = motion["change_levels"][cuts - 1]
    held_shot_s = shot_lengths_s(picture_s, cuts_s, video.duration_s)
    detected = _spread(joined["objects"], SAMPLING.objects_every_s, picture_s, cuts_s)
    by_category, by_kind = np.hsplit(detected, [len(feature_columns.OBJECTS)])
    matrix = np.column_stack(
        [
            joined["audio"],
            joined["colour"],
            per_second(joined["sample_value_change"]),
            joined["faces"],
            *(per_second(motion[name]) for name in ("tilt_pan", "mean_length", "length_deviation")),
            np.where(sample_counts, per_second(shot_lengths_s(sample_s, cuts_s, video.duration_s)), held_shot_s),
            by_category,
        ]
    )

    damaged = np.zeros(video.seconds, bool)
    for start_s, end_s in [*video.lost_s, *joined["damaged_s"]]:
        damaged[max(math.floor(start_s), 0) : math.ceil(max(end_s, 0))] = True
    # The torn end of a recording that is cut short has its warning already.
    stretches_s = [
        (start, end) for start, end in runs(damaged) if not (video.cut_short and start >= video.seconds - _TORN_END_S)
    ]
    background = find_background(joined["thumbnail"])
    warnings = [*_damage_warning(stretches_s), *video.warnings]
    embeddings = {
        name: _spread(joined[name], SAMPLING.embedding_every_s, picture_s, cuts_s)
        for name in joined.keys() & {"embedding", "image_embedding"}
    }
    return Features(
        video=video.model_copy(update={"warnings": warnings, "speech_starts_s": quiet_places(joined["frame_energy"])}),
        embedder=embedder,
        matrix=matrix,
        embedding=embeddings["embedding"],
        separate_image_embedding=embeddings.get("image_embedding"),
        picture_s=picture_s,
        sharpness=joined["sharpness"],
        contrast=joined["contrast"],
        change=per_second(motion["change_levels"]),
        fixed_camera=background.fixed_camera,
        foreground=background.foreground,
        frame_difference=background.frame_difference,
        damaged=damaged,
        objects=by_kind.astype(np.float16),
        object_names=np.array(object_names),
        cuts_s=np.column_stack([sample_s[cuts - 1], cuts_s]),
        pauses_s=find_pauses(joined["frame_energy"]),
    )


def _concatenate(chunks: Iterable[Arrays]) -> Arrays:
    parts: dict[str, list[Any]] = defaultdict(list)
    for chunk in chunks:
        for name, array in chunk.items():
            parts[name].append(array)
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}


def _spread(rows: Floats, every_s: int, picture_s: Floats, cuts_s: Floats) -> Floats:
    """Give each second the nearer of the two rows measured around it, unless only the other shares its shot."""
    seconds = np.arange(len(picture_s))
    shot = np.searchsorted(cuts_s, picture_s, side="right")
    around = np.minimum(seconds[:, None] // every_s + [0, 1], len(rows) - 1)
    distance = np.abs(around * every_s - seconds[:, None]) + every_s * (shot[around * every_s] != shot[:, None])
    spread: Floats = rows[around[seconds, distance.argmin(axis=1)]]
    return spread


def _damage_warning(stretches_s: list[tuple[int, int]]) -> list[str]:
    if not stretches_s:
        return []
    named = [f"{start} to {end} ({clock(start)} to {clock(end)})" for start, end in stretches_s[:_MOST_STRETCHES_NAMED]]
    if len(stretches_s) > len(named):
        named.append(f"{len(stretches_s) - len(named)} more stretches")
    return [f"The recording is damaged. Seconds {', '.join(named)} are lost."]
