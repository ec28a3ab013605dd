"""How the time and memory of summarising speech grow with its length, and with the number of videos."""

import time
import tracemalloc
from pathlib import Path

import numpy as np
import pysubs2
import wordfreq

import keyclip
from harness import measurement
from keyclip.arrays import unit_rows
from keyclip.options import Options
from keyclip.schemas.transcript import Sentence, Speech, Transcript
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.scoring.scorer import score_videos
from keyclip_classifier.summary_builder import build_summary

_SENTENCE_S, _SENTENCE_WORDS, _TOPIC_S, _EMBEDDING_WIDTH = 4, 12, 300, 384
_INPUTS = {"1 hour": (1, 3600), "10 hours": (1, 36_000), "100 videos of 36 s": (100, 36), "1000 videos": (1000, 36)}


def run(scratch: Path) -> None:
    """The sentences are random words, and their embeddings change topic every five minutes."""
    measurement.print_header("Input", "Duration", "Chapters", "Clips", "Processor time, s", "Memory added, MB")
    for name, (count, duration_s) in _INPUTS.items():
        videos = _videos(count, duration_s, scratch)
        for duration in (None, "100%"):
            tracemalloc.start()
            build_summary(videos, Options(duration=duration))
            peak_mb = round(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
            started_s = time.process_time()
            summary = build_summary(videos, Options(duration=duration))
            counts = len(summary.chapters), len(summary.clips)
            measurement.print_row(name, duration or "default", *counts, time.process_time() - started_s, peak_mb)


def _videos(count: int, duration_s: int, scratch: Path) -> list[InputVideo]:
    cues = pysubs2.SSAFile()
    cues.append(pysubs2.SSAEvent(0, 1000 * duration_s, text="The features of a recording without picture."))
    cues.save(str(path := scratch / f"{duration_s}.vtt"))
    scored = score_videos([keyclip.extract_features(path)], None)[0]
    rng, frequencies = np.random.default_rng(0), wordfreq.get_frequency_dict("en", "small")
    starts_s = np.arange(0, duration_s, _SENTENCE_S)
    shares = np.array(list(frequencies.values()))
    words = rng.choice(list(frequencies), (count, len(starts_s), _SENTENCE_WORDS), p=shares / shares.sum())
    topics = rng.normal(size=(count * duration_s // _TOPIC_S + 1, _EMBEDDING_WIDTH))
    videos = []
    for index, own_words in enumerate(words):
        sentences = [
            Sentence(start_s=start_s, end_s=start_s + _SENTENCE_S - 0.5, text=" ".join(said).capitalize() + ".")
            for start_s, said in zip(starts_s, own_words, strict=True)
        ]
        noise = rng.normal(size=(len(sentences), _EMBEDDING_WIDTH))
        embeddings = unit_rows(topics[(index * duration_s + starts_s) // _TOPIC_S] + 2 * noise).astype(np.float16)
        speech = Speech(Transcript(language="en", sentences=sentences), embeddings, rng.random(len(sentences)))
        videos.append(InputVideo(f"{index}.vtt", str(index), scored, speech))
    return videos
