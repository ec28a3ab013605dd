"""Has a language model write titles, key points and synopses. Where it fails, the caller keeps its own."""

import re
import textwrap
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from keyclip.text_cleaning import one_line
from keyclip.word_rarity import words_of
from keyclip_classifier import key_phrases
from keyclip_classifier.notes.llm_client import LlmClient, LlmError

_PROMPT = (
    'Here is part of a lecture or meeting:\n\n"""\n{text}\n"""\n\n'
    "{task} Use only what the text says, and write in its language."
)
_POINTS_TASK = "List its {count} most important points, each as one short sentence on its own line."
_TITLE_TASK = "Write a title of two to six words that names its topic. Answer with the title alone."
_SYNOPSIS_TASK = "Summarise it in two or three sentences. Answer with the summary alone."
_LIST_MARK = re.compile(r"^\s*(?:[-*\u2022]|#+|\d+[.)])\s+")
_LABEL = re.compile(r"^(?:title|topic|summary|synopsis):\s*", re.IGNORECASE)
_EMPHASIS = re.compile(r"\*\*(\w.*?)\*\*")
_SENTENCE_END = re.compile(r"(?<=[.!?]) +(?=[^a-z])|(?<=\u3002)")


@dataclass(frozen=True)
class LlmLimits:
    """What is sent and what is accepted.

    Attributes:
        part_bytes: Of the text in one request. With its answer it fits a context of 2048 tokens.
        points_per_part: Of a text that is sent in parts.
        point_tokens: Allowed for each key point.
        title_tokens: Allowed for a title.
        synopsis_tokens: Allowed for a synopsis.
        point_words: The least and the most of a key point.
        synopsis_sentences: The most that are kept.
        synopsis_words: The least and the most of those.
        total_timeouts: All of a job's requests together may take this many timeouts,
        total_share: or this share of the recording's length if that is more.
    """

    part_bytes: int = 4500
    points_per_part: int = 5
    point_tokens: int = 50
    title_tokens: int = 40
    synopsis_tokens: int = 160
    point_words: tuple[int, int] = (3, 60)
    synopsis_sentences: int = 3
    synopsis_words: tuple[int, int] = (3, 130)
    total_timeouts: float = 3
    total_share: float = 0.25


LIMITS = LlmLimits()


class LlmWriter:
    """For one job. Each method gives nothing if the answer is unusable, and after the server's first failure."""

    def __init__(self, client: LlmClient, duration_s: float) -> None:
        self._client, self._failure = client, ""
        self._asked = self._unusable = 0
        total_s = max(LIMITS.total_timeouts * client.timeout_s, LIMITS.total_share * duration_s)
        self._deadline_s = time.monotonic() + total_s

    @property
    def warnings(self) -> list[str]:
        if self._failure:
            which = "some titles and notes" if self._asked > self._unusable else "the titles and notes"
            return [f"The LLM server {self._failure}, so {which} were written the built-in way."]
        if self._unusable:
            count = f"{self._unusable} of the LLM server's {self._asked} answers"
            return [f"Keyclip could not use {count}, so those titles and notes were written the built-in way."]
        return []

    def condensed(self, lines: Sequence[str]) -> str:
        """The text for the other methods. One that is too long for a request becomes the key points of its parts."""
        parts, count = _parts(lines), LIMITS.points_per_part
        with suppress(_NoAnswerError):
            while len(parts) > 1:
                fewer = _parts([point for part in parts for point in self._points(part, count)])
                # Long points may not shrink it. Fewer of them do.
                parts, count = fewer, count if len(fewer) < len(parts) else max(count // 2, 1)
            return "".join(parts)
        return ""

    def key_points(self, text: str, count: int) -> list[str]:
        with suppress(_NoAnswerError):
            return self._points(text, count)
        return []

    def title(self, text: str) -> str:
        with suppress(_NoAnswerError):
            first = self._ask(text, _TITLE_TASK, LIMITS.title_tokens)[0]
            title = first.strip("\"'\u201c\u201d. ")
            return self._fitting([title], (2, key_phrases.TUNING.most_title_words))[0]
        return ""

    def synopsis(self, text: str) -> str:
        with suppress(_NoAnswerError):
            answer = " ".join(self._ask(text, _SYNOPSIS_TASK, LIMITS.synopsis_tokens))
            sentences = list(dict.fromkeys(_SENTENCE_END.split(answer)))[: LIMITS.synopsis_sentences]
            return self._fitting([" ".join(sentences).strip()], LIMITS.synopsis_words)[0]
        return ""

    def _points(self, text: str, count: int) -> list[str]:
        lines = self._ask(text, _POINTS_TASK.format(count=count), count * LIMITS.point_tokens)
        points = _SENTENCE_END.split(lines[0]) if len(lines) == 1 else lines
        return self._fitting(list(dict.fromkeys(points)), LIMITS.point_words)[:count]

    def _ask(self, text: str, task: str, most_tokens: int) -> list[str]:
        """The answer's lines, without list marks, and without any that only announces the next."""
        if self._failure or not text:
            raise _NoAnswerError
        timeout_s = min(self._client.timeout_s, self._deadline_s - time.monotonic())
        try:
            answer = self._client.ask(_PROMPT.format(text=text, task=task), most_tokens, timeout_s)
        except LlmError as error:
            self._failure = str(error)
            raise _NoAnswerError from None
        self._asked += 1
        lines = (_EMPHASIS.sub(r"\1", _LIST_MARK.sub("", line)).strip() for line in answer.splitlines())
        return [one_line(_LABEL.sub("", line)) for line in lines if line.strip('"') and line[-1] != ":"] or [""]

    def _fitting(self, texts: Sequence[str], word_counts: tuple[int, int]) -> list[str]:
        least, most = word_counts
        if fitting := [text for text in texts if least <= len(words_of(text)) <= most and _fits_twice(text)]:
            return fitting
        self._unusable += 1
        raise _NoAnswerError


class _NoAnswerError(Exception):
    pass


def _fits_twice(text: str) -> bool:
    """So that a point for each of two parts makes one part."""
    return len(text.encode()) < LIMITS.part_bytes // 2 - 1


def _parts(lines: Sequence[str]) -> list[str]:
    parts: list[str] = []
    for line in lines:
        for piece in textwrap.wrap(line, LIMITS.part_bytes // 4):
            if parts and len(f"{parts[-1]}\n{piece}".encode()) <= LIMITS.part_bytes:
                parts[-1] += f"\n{piece}"
            else:
                parts.append(piece)
    return parts
