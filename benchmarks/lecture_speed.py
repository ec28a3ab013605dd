"""Times a 720p slide lecture from the start of the command to its notes, with a transcript given and without."""

import math
import os
import resource
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pysubs2

from benchmarks.made_lecture import SLIDE_S, write_picture
from harness import measurement
from harness.servers import KEYCLIP
from keyclip.schemas.summary import SUMMARY_FILE, Summary
from keyclip.schemas.transcript import Transcript
from keyclip.word_rarity import words_of

_NOTES_ONLY = ("--export=notes", "--no-reel", "--no-captions")
_MEMORY_EVERY_S = 2


def run(
    narration: Path, minutes: list[int], scratch: Path, *, has_webcam: bool, transcribes: bool, has_reel: bool
) -> None:
    """The narration is repeated to fill each length."""
    sound, heard = scratch / "narration.m4a", scratch / "heard"
    measurement.ffmpeg("-i", narration, "-vn", "-ar", 44100, "-ac", 1, sound)
    measurement.command_s("summarize", sound, "--transcribe", *_NOTES_ONLY, "-o", heard)
    transcript = Transcript.model_validate_json((heard / "transcript.json").read_bytes())
    period_s = _summary(heard).videos[0].duration_s
    words = [word for sentence in transcript.sentences for word in words_of(sentence.text) if len(word) > 3]

    measurement.print_header(
        "Lecture", "Words", "Seconds", "Times real time", "Target", "Processor seconds", "Peak GB", "Slides", "Stages"
    )
    for length in minutes:
        duration_s, slides = 60 * length, 60 * length // SLIDE_S
        picture, video, cues = scratch / "picture.mp4", scratch / "lecture.mp4", scratch / "cues.vtt"
        write_picture(picture, slides, words, has_webcam=has_webcam)
        measurement.ffmpeg("-i", picture, "-stream_loop", -1, "-i", sound, "-t", duration_s, "-c", "copy", video)
        _write_cues(cues, transcript, period_s, duration_s)
        runs = [("given", 40, [f"--transcript={cues}"]), ("transcribed", 12, [])]
        for name, target, flags in runs if transcribes else runs[:1]:
            flags += _NOTES_ONLY[:1] if has_reel else _NOTES_ONLY
            with measurement.uncached(video, scratch) as copy:
                output = scratch / os.urandom(4).hex()
                took_s, processor_s, peak_gb = _measure(["summarize", str(copy), *flags, f"-o{output}"])
            summary = _summary(output)
            stages = ", ".join(f"{stage} {time_s:.0f}" for stage, time_s in summary.timings_s.items() if time_s >= 1)
            found = f"{len(summary.slides)} of {slides}"
            measurement.print_row(
                f"{length} min", name, took_s, duration_s / took_s, target, processor_s, peak_gb, found, stages
            )


def _summary(folder: Path) -> Summary:
    return Summary.model_validate_json((folder / SUMMARY_FILE).read_bytes())


def _write_cues(path: Path, transcript: Transcript, period_s: float, duration_s: float) -> None:
    cues = pysubs2.SSAFile()
    for repeat in range(math.ceil(duration_s / period_s)):
        for sentence in transcript.sentences:
            start_s, end_s = (repeat * period_s + time_s for time_s in (sentence.start_s, sentence.end_s))
            if end_s <= duration_s:
                cues.append(pysubs2.SSAEvent(start=round(start_s * 1000), end=round(end_s * 1000), text=sentence.text))
    cues.save(str(path))


def _measure(arguments: list[str]) -> tuple[float, float, float]:
    """Wall seconds, processor seconds, and the peak of all its processes' proportional set size."""
    started_s, used_s = time.monotonic(), _children_processor_s()
    with (
        psutil.Popen([*KEYCLIP, *arguments], stdout=subprocess.DEVNULL) as command,
        measurement.sampling(lambda: _memory_gb(command), _MEMORY_EVERY_S) as memory_gb,
    ):
        status, took_s = command.wait(), time.monotonic() - started_s
    if status:
        raise subprocess.CalledProcessError(status, arguments)
    return took_s, _children_processor_s() - used_s, max(memory_gb)


def _children_processor_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _memory_gb(command: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        return sum(process.memory_full_info().pss for process in [command, *command.children(recursive=True)]) / 1e9
    return 0
