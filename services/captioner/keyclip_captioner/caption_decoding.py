"""Writes short captions token by token, greedily or by beam search, with any runtime's language model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats


@dataclass(frozen=True)
class CaptionTuning:
    """How long a caption gets while it is decoded.

    Attributes:
        least_tokens: The model cannot stop sooner.
        most_tokens: It is cut off here.
        no_repeat_tokens: No run of this many tokens comes twice.
        wrap_up_from_token: From here a full stop gains odds with each token, so the model ends at its next natural
            place.
        wrap_up_logits_per_token: How much it gains.
    """

    least_tokens: int = 2
    most_tokens: int = 20
    no_repeat_tokens: int = 3
    wrap_up_from_token: int = 10
    wrap_up_logits_per_token: float = 0.4


TUNING = CaptionTuning()

NextLogits = Callable[[list[int], list[int]], Floats]
"""Takes rows of its last answer and a token to follow each, and gives a row of logits for each."""


class SpecialTokens(NamedTuple):
    full_stop: int
    end: int
    banned: list[int]


class _Beam(NamedTuple):
    tokens: tuple[int, ...]
    log_probability: float
    row: int
    """Its logits' row, or while it is being chosen, its parent's."""


class _Search:
    """For one caption."""

    def __init__(self, row: int, width: int, special: SpecialTokens) -> None:
        self._width, self._special = width, special
        self.beams, self._ended = [_Beam((), 0, row)], list[_Beam]()

    @property
    def best(self) -> list[int]:
        """By the mean over its tokens, or the shortest would win."""
        return list(max(self._ended, key=lambda beam: beam.log_probability / len(beam.tokens)).tokens)

    def advance(self, logits: Floats) -> None:
        # Two of a beam's tokens can end it, so these many leave enough that go on.
        candidates = [longer for beam in self.beams for longer in self._longer(beam, logits[beam.row], self._width + 2)]
        going_on = []
        for rank, beam in enumerate(sorted(candidates, key=lambda beam: -beam.log_probability)):
            has_ended = beam.tokens[-1] in (self._special.full_stop, self._special.end)
            if not has_ended and len(beam.tokens) < TUNING.most_tokens:
                going_on.append(beam)
            elif rank < self._width:
                self._ended.append(beam)
        self.beams = going_on[: self._width] if len(self._ended) < self._width else []

    def _longer(self, beam: _Beam, logits: Floats, count: int) -> list[_Beam]:
        special, written, logits = self._special, beam.tokens, logits.astype(np.float32)
        logits[special.banned + _repeating(written)] = -np.inf
        if len(written) < TUNING.least_tokens:
            logits[[special.full_stop, special.end]] = -np.inf
        logits[special.full_stop] += max(len(written) - TUNING.wrap_up_from_token, 0) * TUNING.wrap_up_logits_per_token
        logits -= logits.max()
        before = beam.log_probability - float(np.log(np.exp(logits).sum()))
        likeliest = np.argpartition(logits, -count)[-count:].tolist()
        return [_Beam((*written, token), before + float(logits[token]), beam.row) for token in likeliest]


def decode(logits: Floats, next_logits: NextLogits, beam_width: int, special: SpecialTokens) -> list[list[int]]:
    """A caption for each row of the first logits. Those that have ended cost no more."""
    searches = [_Search(row, beam_width, special) for row in range(len(logits))]
    while True:
        chosen: list[_Beam] = []
        for search in (search for search in searches if search.beams):
            search.advance(logits)
            first_row = len(chosen)
            chosen += search.beams
            search.beams = [beam._replace(row=row) for row, beam in enumerate(search.beams, first_row)]
        if not chosen:
            return [search.best for search in searches]
        logits = next_logits([beam.row for beam in chosen], [beam.tokens[-1] for beam in chosen])


def _repeating(tokens: Sequence[int]) -> list[int]:
    """The tokens that would complete a run for the second time."""
    lead = TUNING.no_repeat_tokens - 1
    return [tokens[end] for end in range(lead, len(tokens)) if tokens[end - lead : end] == tokens[-lead:]]
