"""How near to its first word each burnt-in subtitle appears. A second recogniser, of another kind, times the words."""

import re
import subprocess
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np

import keyclip
from harness import measurement
from keyclip.burnt_text import burnt_texts
from keyclip.media.video_info import SAMPLE_RATE_HZ
from keyclip.schemas.transcript import Transcript

_LENGTH_S = 60
_TIMER = "facebook/wav2vec2-base-960h"


def run(recordings: Sequence[Path], scratch: Path) -> None:
    from transformers import pipeline

    timer: Any = pipeline("automatic-speech-recognition", _TIMER)
    measurement.print_header("Recording", "Subtitles", "Within 0.2 s", "Median lead, s", "Worst, s")
    with keyclip.Engine() as engine:
        for path in recordings:
            measurement.ffmpeg(
                "-i", path, "-t", _LENGTH_S, "-vn", "-ac", 1, "-ar", SAMPLE_RATE_HZ, scratch / "part.wav"
            )
            decoding = ["ffmpeg", "-v", "error", "-i", str(scratch / "part.wav"), "-f", "f32le", "-"]
            audio = np.frombuffer(subprocess.run(decoding, capture_output=True, check=True).stdout, np.float32)
            heard = timer(audio.copy(), return_timestamps="word", chunk_length_s=20)["chunks"]
            whole = [{"start_s": 0, "end_s": len(audio) / SAMPLE_RATE_HZ}]
            (clip,) = engine.summarize(scratch / "part.wav", scratch / path.stem, clips=whole, reel=False).clips
            transcript = Transcript.model_validate_json((scratch / path.stem / "transcript.json").read_bytes())
            shown = [
                (word, text.start_s if number == 0 else None)
                for text in burnt_texts(clip, transcript, with_title=False)
                for number, word in enumerate(re.findall(r"[\w']+", " ".join(text.lines).upper()))
            ]
            leads_s = _leads_s(shown, [(chunk["text"], chunk["timestamp"][0]) for chunk in heard])
            figures = f"{np.mean(np.abs(leads_s) <= 0.2):.0%}", float(np.median(leads_s)), max(leads_s, key=abs)
            measurement.print_row(path.name, len(leads_s), *figures)


def _leads_s(shown: Sequence[tuple[str, float | None]], heard: Sequence[tuple[str, float]]) -> list[float]:
    """For each subtitle whose first word both recognisers have."""
    matcher = SequenceMatcher(None, [word for word, _ in shown], [word for word, _ in heard], autojunk=False)
    return [
        float(heard[second + offset][1] - start_s)
        for first, second, size in matcher.get_matching_blocks()
        for offset in range(size)
        if (start_s := shown[first + offset][1]) is not None
    ]
