"""Finds the gain that brings each take to the reel's loudness."""

from collections.abc import Sequence
from dataclasses import dataclass

from keyclip_renderer.clip_sound import OpenVideoByIndex, Take, takes_sound
from keyclip_renderer.sound_filters import CEILING_DB, Loudness, amplitude, limited, measure_loudness


@dataclass(frozen=True)
class LevellingTuning:
    """What is raised, and how far.

    Attributes:
        target_lufs: What video sites play at, or near.
        near_silence_lufs: A quieter take is left as it is.
        hiss_lufs: So is one below this, if it is steady.
        steady_lu: It is steady if its loud and quiet moments lie closer.
        harmless_limiting_db: A limiter that takes no more off the highest peak leaves the loudness as it is.
        make_up_rounds: Otherwise it is measured after the limiter, and raised again, up to this often.
        most_make_up_db: In one round.
        tolerance_lu: This near to the target, it is done.
    """

    target_lufs: float = -16
    near_silence_lufs: float = -60
    hiss_lufs: float = -48
    steady_lu: float = 3
    harmless_limiting_db: float = 3
    make_up_rounds: int = 3
    most_make_up_db: float = 5
    tolerance_lu: float = 1


TUNING = LevellingTuning()


def levelling_gains_db(takes: Sequence[Take], open_video: OpenVideoByIndex) -> list[float | None]:
    """None for a take that is nearly silent."""
    measured = [measure_loudness(blocks) for blocks in takes_sound(takes, open_video)]
    gains_db = {
        number: TUNING.target_lufs - loudness.integrated_lufs
        for number, loudness in enumerate(measured)
        if not _is_near_silence(loudness)
    }
    most_peak_db = CEILING_DB + TUNING.harmless_limiting_db
    peaky = [number for number, gain_db in gains_db.items() if measured[number].peak_db + gain_db > most_peak_db]
    for _ in range(TUNING.make_up_rounds):
        missing_lu = {}
        for number, blocks in zip(peaky, takes_sound([takes[number] for number in peaky], open_video), strict=True):
            heard = limited(block * amplitude(gains_db[number]) for block in blocks)
            missing_lu[number] = TUNING.target_lufs - measure_loudness(heard).integrated_lufs
            gains_db[number] += min(missing_lu[number], TUNING.most_make_up_db)
        peaky = [number for number in peaky if missing_lu[number] > TUNING.tolerance_lu]
    return [gains_db.get(number) for number in range(len(takes))]


def _is_near_silence(loudness: Loudness) -> bool:
    is_steady = loudness.spread_lu < TUNING.steady_lu
    return loudness.integrated_lufs < (TUNING.hiss_lufs if is_steady else TUNING.near_silence_lufs)
