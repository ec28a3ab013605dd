"""Joins a video's chunks into one set of features, adding what only the whole video can tell."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from keyclip.arrays import Arrays, Floats, Ints, runs
from keyclip.media.samples import SAMPLES_PER_S, slot
from keyclip.media.video_info import VideoInfo
from keyclip.schemas import feature_columns
from keyclip.schemas.features import Features, cell_counts
from keyclip.schemas.summary import clock
from keyclip_features.background.foreground import find_background
from keyclip_features.camera_path import CameraPath
from keyclip_features.cut_detection import find_cuts, shot_lengths_s
from keyclip_features.cut_guesses import guess_cuts
from keyclip_features.pauses import find_pauses, quiet_places
from keyclip_features.sample_pairs import Pairs

_MOST_STRETCHES_NAMED = 10
_TORN_END_S = 2


def join_chunks(chunks: Iterable[Arrays], video: VideoInfo, embedder: str, object_names: list[str]) -> Features:
    joined = _concatenate(chunks)
    seconds, sampled = np.arange(video.seconds), joined["second"]
    # A second without a sample takes the picture of the one before.
    held = _latest(sampled, seconds)
    picture_s, all_pairs = joined["picture_s"][held], Pairs(joined["pairs"])
    pairs = all_pairs.where(across_gap=False)
    pairs_s, cuts = pairs.times_s, find_cuts(pairs)
    background = find_background(joined["thumbnail"][held], np.isin(seconds, sampled), joined["swing_levels"][held])
    changed_s = np.flatnonzero(np.any([cells.any(axis=1) for cells in background[1:]], axis=0))
    vectors = "image_embedding" if "image_embedding" in joined else "embedding"
    vector_s = picture_s[joined[f"{vectors}_second"]]
    guesses = guess_cuts(all_pairs, pairs_s[cuts], joined[vectors], vector_s, background.fixed_camera)
    cut_spans_s = np.sort(np.concatenate([pairs_s[cuts], guesses.probable_s]), axis=0)
    cuts_s = cut_spans_s[:, 1]

    pair_second = np.array([slot(at_s) // SAMPLES_PER_S for at_s in pairs_s[:, 1]])
    pair_counts = np.bincount(pair_second, minlength=video.seconds)
    with_motion = sampled[joined["has_motion"]]
    motion_second = with_motion[_latest(with_motion, seconds)]

    def per_second(values: Floats) -> Floats:
        means: Floats = np.bincount(pair_second, values, video.seconds) / np.maximum(pair_counts, 1)
        return means[motion_second]

    def spread(name: str) -> Floats:
        return _spread(joined[name], joined[f"{name}_second"], picture_s, cuts_s)

    motion = {name: values * pairs.per_slot for name, values in pairs.motion.items()}
    motion["change_levels"][cuts] = motion["change_levels"][cuts - 1]
    camera = CameraPath(pairs, cuts)
    held_shot_s = shot_lengths_s(picture_s, cuts_s, video.duration_s)
    by_category, by_kind = np.hsplit(spread("objects"), [len(feature_columns.OBJECTS)])
    matrix = np.column_stack(
        [
            joined["audio"],
            joined["colour"][held],
            per_second(pairs.value_change),
            spread("faces"),
            *(per_second(motion[name]) for name in ("tilt_pan", "mean_length", "length_deviation")),
            np.where(pair_counts, per_second(shot_lengths_s(pairs_s[:, 1], cuts_s, video.duration_s)), held_shot_s),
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
    warnings = [*_damage_warning(stretches_s), *video.warnings]
    return Features(
        video=video.model_copy(update={"warnings": warnings, "speech_starts_s": quiet_places(joined["frame_energy"])}),
        embedder=embedder,
        matrix=matrix,
        embedding=spread("embedding"),
        separate_image_embedding=spread("image_embedding") if "image_embedding" in joined else None,
        picture_s=picture_s,
        sharpness=joined["sharpness"][held],
        contrast=joined["contrast"][held],
        change=per_second(motion["change_levels"]),
        fixed_camera=background.fixed_camera,
        foreground=background.foreground,
        frame_difference=cell_counts(background.difference_cells),
        changed_s=changed_s,
        foreground_cells=background.foreground_cells[changed_s],
        difference_cells=background.difference_cells[changed_s],
        passing_cells=background.passing_cells[changed_s],
        damaged=damaged,
        objects=by_kind.astype(np.float16),
        object_names=np.array(object_names),
        cuts_s=cut_spans_s,
        unsure_s=guesses.possible_s,
        camera_speed=per_second(camera.speed),
        camera_shake=per_second(camera.shake),
        swings_s=camera.swings_s,
        pauses_s=find_pauses(joined["frame_energy"]),
    )


def _concatenate(chunks: Iterable[Arrays]) -> Arrays:
    parts: dict[str, list[Any]] = defaultdict(list)
    for chunk in chunks:
        for name, array in chunk.items():
            parts[name].append(array)
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}


def _latest(measured: Ints, seconds: Ints) -> Ints:
    """For each second, the index of the last measured one up to it."""
    return np.maximum(np.searchsorted(measured, seconds, side="right") - 1, 0)


def _spread(rows: Floats, measured: Ints, picture_s: Floats, cuts_s: Floats) -> Floats:
    """Give each second the nearer of the two rows measured around it, unless only the other shares its shot."""
    seconds = np.arange(len(picture_s))
    shot = np.searchsorted(cuts_s, picture_s, side="right")
    around = np.minimum(_latest(measured, seconds)[:, None] + [0, 1], len(rows) - 1)
    distance = np.abs(measured[around] - seconds[:, None]) + len(seconds) * (shot[measured[around]] != shot[:, None])
    spread: Floats = rows[around[seconds, distance.argmin(axis=1)]]
    return spread


def _damage_warning(stretches_s: list[tuple[int, int]]) -> list[str]:
    if not stretches_s:
        return []
    named = [f"{start} to {end} ({clock(start)} to {clock(end)})" for start, end in stretches_s[:_MOST_STRETCHES_NAMED]]
    if len(stretches_s) > len(named):
        named.append(f"{len(stretches_s) - len(named)} more stretches")
    return [f"The recording is damaged. Seconds {', '.join(named)} are lost."]
