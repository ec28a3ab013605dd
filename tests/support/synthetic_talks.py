"""Makes talks with espeak-ng, with known sentence times and planted topics."""

import io
import random
import shutil
import subprocess
from typing import NamedTuple

import av
import numpy as np
import pysubs2
import pytest

from tests.support.synthetic_videos import RATE_HZ, encode_sound

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")

TOPICS = {
    "volcanoes": [
        "A volcano erupts when hot lava rises through the rock.",
        "The lava from a volcano can destroy a whole village.",
        "Scientists measure the ash and gas before an eruption begins.",
        "After the eruption, the lava cools and becomes black stone.",
    ],
    "baking bread": [
        "To bake good bread you need flour, water and salt.",
        "Leave the dough in a warm kitchen until it doubles in size.",
        "The bread should stay in a hot oven for forty minutes.",
    ],
    "saving money": [
        "The bank pays interest on the money in your savings account.",
        "Inflation makes your money worth a little less every year.",
    ],
    "football": [
        "The football team scored three goals in the second half.",
        "Their goalkeeper was the best player of the whole match.",
        "The coach wants to win the football championship next season.",
    ],
}
FILLERS = [
    "Good morning everybody, it is nice to see you all.",
    "Well, I hope that this is clear to everyone.",
    "Please stop me if I am going too fast.",
    "Now I would like to say something else.",
    "Give me one moment to find the right page.",
    "We will take a short break a little later.",
    "As I said before, there is more to come.",
]
MANDARIN = "\uff0c".join(
    [
        "今天我们来讨论一下公司的发展计划",
        "首先我们需要了解市场的情况",
        "然后再决定明年的工作重点",
        "最后请大家提出自己的意见和建议",
        "我们希望每一个人都能够参加这个会议",
        "因为这个问题对我们非常重要。",
    ]
)


class Said(NamedTuple):
    start_s: float
    end_s: float
    text: str
    topic: str | None


def spoken(text, voice="en-us"):
    wav = subprocess.run(
        ["espeak-ng", "-v", voice, "-s", "150", "--stdout", text], capture_output=True, check=True
    ).stdout
    resampler = av.AudioResampler("flt", "mono", RATE_HZ)
    with av.open(io.BytesIO(wav)) as container:
        frames = [out for frame in [*container.decode(audio=0), None] for out in resampler.resample(frame)]
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    loud = np.flatnonzero(np.abs(samples) > 0.01)
    return samples[loud[0] : loud[-1]]


def talk(topics=TOPICS, fillers=FILLERS, seed=0, fillers_each=5):
    """The samples, and what is said when."""
    rng, parts, said, at = random.Random(seed), [], [], 0
    for topic, sentences in topics.items():
        for text in [*rng.choices(fillers, k=fillers_each), *sentences]:
            pause, voice = np.zeros(round(rng.uniform(0.4, 1.1) * RATE_HZ)), spoken(text)
            parts += [pause, voice]
            at += len(pause) + len(voice)
            said.append(Said((at - len(voice)) / RATE_HZ, at / RATE_HZ, text, topic if text in sentences else None))
    return np.concatenate([*parts, np.zeros(RATE_HZ)]), said


def in_turn(*voices, pause_s=0.6):
    """These stretches of sound, with a pause after each."""
    return np.concatenate([part for voice in voices for part in (voice, np.zeros(round(pause_s * RATE_HZ)))])


def write_sound(path, samples, codec="aac"):
    with av.open(path, "w") as container:
        container.mux(encode_sound(container, samples, codec))
    return path


def subtitled(path):
    """All the words in a subtitle file."""
    return " ".join(word for cue in pysubs2.load(path) for word in cue.plaintext.split())
