"""Decoding, on a language model that is a table: the odds of each token after the one before."""

import numpy as np
import pytest

from keyclip_captioner.caption_decoding import TUNING, SpecialTokens, decode

STOP, END, VAGUE, START = 0, 1, 2, 3
SPECIAL, TOKENS = SpecialTokens(STOP, END, [VAGUE]), 40


def captions(odds, starts=(START,), beam_width=1):
    table = np.full((TOKENS, TOKENS), -30.0) - np.arange(TOKENS)
    for (before, after), share in odds.items():
        table[before, after] = np.log(share)
    return decode(table[list(starts)], lambda _rows, tokens: table[tokens], beam_width, SPECIAL)


@pytest.mark.parametrize(("beam_width", "expected"), [(1, [4, 6, STOP]), (2, [5, 9, STOP])])
def test_a_beam_finds_the_sentence_that_greed_misses(beam_width, expected):
    odds = {(START, 4): 0.6, (START, 5): 0.4, (4, 6): 0.4, (4, 7): 0.3, (4, 8): 0.3, (5, 9): 1}
    assert captions(odds | {(last, STOP): 1 for last in (6, 7, 8, 9)}, beam_width=beam_width) == [expected]


def test_a_caption_has_no_vague_word_and_does_not_stop_at_once():
    odds = {(START, STOP): 0.5, (START, VAGUE): 0.4, (START, 4): 0.1, (4, END): 0.9, (4, 5): 0.1, (5, STOP): 1}
    assert captions(odds) == [[4, 5, STOP]]


def test_a_loop_is_left_before_three_tokens_come_again():
    assert captions({(START, 4): 1, (4, 5): 0.9, (5, 4): 0.9, (5, STOP): 0.1}) == [[4, 5, 4, 5, STOP]]


def test_each_row_of_a_batch_gets_its_own_caption_and_an_endless_one_is_cut_off():
    odds = {(token, token + 1): 1 for token in range(10, TOKENS - 1)} | {(START, 4): 1, (4, 5): 1, (5, STOP): 1}
    assert captions(odds, starts=(START, 10)) == [[4, 5, STOP], list(range(11, 11 + TUNING.most_tokens))]
