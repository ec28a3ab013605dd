"""Whisper's passes over a window: encoding, telling the language, decoding and timing the words.

faster-whisper's pipeline would encode a window anew for each language tried, and its progress bar leaks a semaphore.
"""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import batched, repeat
from typing import Any, Self

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from keyclip.arrays import Floats
from keyclip.errors import KeyclipError
from keyclip.media.video_info import SAMPLE_RATE_HZ, Span
from keyclip.models.conversion import converted_folder
from keyclip.models.gpu_drivers import may_use_cuda
from keyclip.settings import Settings, usable_cores
from keyclip_speech.transcribed_words import TranscribedWord

log = logging.getLogger(__name__)

_BATCH = 8
_OPENING_MARKS = "\"'\u201c\u00bf([{-"
_CLOSING_MARKS = "\"'.\u3002,\uff0c!\uff01?\uff1f:\uff1a\u201d)]}\u3001"
# Whisper's usual test, the compression ratio, also rejects ordinary text in scripts of three bytes a letter.
_THRICE_OR_MORE = re.compile(r"(.+?)\1{2,}")
_SHORTEST_LOOP_LETTERS = 50
_ECHOED_SHARE = 0.6
_LEAST_PROMPTED_LOG_PROBABILITY = -0.8


@dataclass(frozen=True, eq=False)
class EncodedWindow:
    span_s: Span
    encoded: Floats
    languages: dict[str, float]
    """Each one's probability, by the audio alone."""

    @property
    def length_s(self) -> float:
        return self.span_s[1] - self.span_s[0]


@dataclass(frozen=True)
class Decoding:
    window: EncodedWindow
    language: str
    tokens: list[int]
    """Up to where a loop begins."""
    log_probability: float
    """The mean over the tokens."""
    no_speech_probability: float
    derailed: bool
    """Whisper fell into a loop, or ran out of tokens."""


def _encoded(whisper: WhisperModel, windows: Sequence[Floats]) -> StorageView:
    spectra = np.array([pad_or_trim(whisper.feature_extractor(samples)[..., :-1]) for samples in windows])
    return whisper.model.encode(StorageView.from_array(np.ascontiguousarray(spectra)), to_cpu=True)


def _on_gpu(folder: str) -> WhisperModel | None:
    """CTranslate2 needs CUDA libraries of its own version, and looks for them only at its first run."""
    try:
        whisper = WhisperModel(folder, device="cuda", compute_type="float32")
        _encoded(whisper, [np.zeros(SAMPLE_RATE_HZ, np.float32)])
    except (RuntimeError, ValueError) as error:
        log.warning("Whisper runs without the GPU: %s", error)
        return None
    return whisper


class Whisper:
    def __init__(self, settings: Settings) -> None:
        folder, threads = str(converted_folder("transcriber", settings)), min(usable_cores(), 16)
        on_gpu = _on_gpu(folder) if may_use_cuda(settings) else None
        self._whisper = on_gpu or WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=threads)
        self._encoded_at_once = _BATCH if on_gpu else 1
        self._model = self._whisper.model
        self._expected: Sequence[str] = ()

    def expecting(self, words: Sequence[str]) -> Self:
        """The same model, prompted with names and rare words so that it spells them so."""
        prompted = copy(self)
        prompted._expected = words
        return prompted

    def encode(self, audio: Floats, spans_s: Sequence[Span]) -> Iterator[EncodedWindow]:
        for batch_s in batched(spans_s, self._encoded_at_once, strict=False):
            windows = [audio[int(start_s * SAMPLE_RATE_HZ) : int(end_s * SAMPLE_RATE_HZ)] for start_s, end_s in batch_s]
            encoded = _encoded(self._whisper, windows)
            detected = self._model.detect_language(encoded) if self._model.is_multilingual else repeat([("en", 1)])
            for span_s, own, guesses in zip(batch_s, np.array(encoded), detected, strict=False):
                yield EncodedWindow(span_s, own[None], {token.strip("<|>"): chance for token, chance in guesses})

    def decode(self, requests: Sequence[tuple[EncodedWindow, str]]) -> Iterator[Decoding]:
        """Each window in the language beside it. Where a prompt may have misled Whisper, it is asked without one."""
        if not self._expected:
            yield from self._decode(requests, None)
            return
        for decoding in self._decode(requests, f"{', '.join(self._expected)}."):
            is_trusted = not self._may_be_prompted(decoding)
            yield decoding if is_trusted else next(self._decode([(decoding.window, decoding.language)], None))

    def _may_be_prompted(self, decoding: Decoding) -> bool:
        """In noise and mumbling, Whisper reads its prompt out."""
        text = self._tokenizer(decoding.language).decode(decoding.tokens).casefold()
        expected = set(re.findall(r"\w+", " ".join(self._expected).casefold()))
        words = re.findall(r"\w+", text)
        is_echo = sum(word in expected for word in words) > _ECHOED_SHARE * len(words)
        return is_echo or not words or decoding.derailed or decoding.log_probability < _LEAST_PROMPTED_LOG_PROBABILITY

    def _decode(self, requests: Sequence[tuple[EncodedWindow, str]], hotwords: str | None) -> Iterator[Decoding]:
        for batch in batched(requests, _BATCH, strict=False):
            tokenizers = [self._tokenizer(language) for _, language in batch]
            encoded = np.concatenate([window.encoded for window, _ in batch])
            results = self._model.generate(
                StorageView.from_array(encoded),
                [
                    self._whisper.get_prompt(tokenizer, [], without_timestamps=True, hotwords=hotwords)
                    for tokenizer in tokenizers
                ],
                beam_size=1,
                max_length=self._whisper.max_length,
                suppress_tokens=get_suppressed_tokens(tokenizers[0], [-1]),
                return_scores=True,
                return_no_speech_prob=True,
            )
            for (window, language), tokenizer, result in zip(batch, tokenizers, results, strict=True):
                tokens = result.sequences_ids[0]
                kept = _before_loop(tokens, tokenizer)
                derailed = len(kept) < len(tokens) or len(tokens) >= self._whisper.max_length // 2
                log_probability = result.scores[0] * len(tokens) / (len(tokens) + 1)
                yield Decoding(window, language, kept, log_probability, result.no_speech_prob, derailed)

    def words(self, decoding: Decoding) -> list[TranscribedWord]:
        if not decoding.tokens:
            return []
        window, rate_hz = decoding.window, self._whisper.frames_per_second
        start_s, end_s = window.span_s
        segment: dict[str, Any] = {
            "tokens": decoding.tokens,
            "seek": int(start_s * rate_hz),
            "start": start_s,
            "end": end_s,
        }
        self._whisper.add_word_timestamps(
            [[segment]],
            self._tokenizer(decoding.language),
            StorageView.from_array(window.encoded),
            [math.ceil(window.length_s) * rate_hz],
            _OPENING_MARKS,
            _CLOSING_MARKS,
            last_speech_timestamp=0,
        )
        return [
            TranscribedWord(word["start"], word["end"], word["word"], decoding.language) for word in segment["words"]
        ]

    def _tokenizer(self, language: str) -> Tokenizer:
        if language not in self._whisper.supported_languages:
            raise KeyclipError("invalid_option", f"The model in KEYCLIP_TRANSCRIBER does not know `{language}`.")
        return Tokenizer(self._whisper.hf_tokenizer, self._model.is_multilingual, "transcribe", language)


def _before_loop(tokens: list[int], tokenizer: Tokenizer) -> list[int]:
    for repeats in _THRICE_OR_MORE.finditer(tokenizer.decode(tokens)):
        if len(repeats[0]) >= _SHORTEST_LOOP_LETTERS:
            return [
                token
                for count, token in enumerate(tokens, 1)
                if len(tokenizer.decode(tokens[:count])) <= repeats.start()
            ]
    return tokens
