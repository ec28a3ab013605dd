"""Breaks a sentence into subtitles, and each of those into lines, in any script."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells

from keyclip.schemas.transcript import Word, joined, spread

Line = Sequence[Word]


@dataclass(frozen=True)
class Layout:
    longest_s: float = 7
    """That a subtitle of speech stays on screen."""
    line_columns: int = 42
    """A Chinese character takes two, and a combining mark none."""
    punctuation_columns: int = 12
    """A break moves this far from the even place to fall after punctuation."""
    space_columns: int = 6
    """And this far to fall on a space, in a script that has few."""
    pause_columns_per_s: int = 12
    """And this far for each second of a pause."""

    def subtitles(self, words: Iterable[Word]) -> Iterator[list[Line]]:
        """Each as its one or two lines."""
        if unbreakable := list(self._unbreakable(words)):
            yield from self._divided(unbreakable)

    def _divided(self, words: Line) -> Iterator[list[Line]]:
        length_s = words[-1].end_s - words[0].start_s
        if (lines := self._lines(words)) and (length_s <= self.longest_s or len(words) == 1):
            yield lines
            return
        count = max(2, math.ceil(length_s / self.longest_s), math.ceil(_columns(words) / (2 * self.line_columns)))
        index = self._best_break(words, range(1, len(words)), share=(count // 2) / count)
        yield from self._divided(words[:index])
        yield from self._divided(words[index:])

    def _lines(self, words: Line) -> list[Line]:
        """Empty if two lines cannot hold the words."""
        if self._fits(words):
            return [words]
        breaks = [index for index in range(1, len(words)) if self._fits(words[:index]) and self._fits(words[index:])]
        if not breaks:
            return []
        index = self._best_break(words, breaks, share=1 / 2)
        return [words[:index], words[index:]]

    def _best_break(self, words: Line, breaks: Iterable[int], share: float) -> int:
        """The most natural one near this share of the text."""
        even_columns = share * _columns(words)

        def cost(index: int) -> float:
            before, after = words[index - 1], words[index]
            return (
                abs(_columns(words[:index]) - even_columns)
                - self.punctuation_columns * unicodedata.category(before.text[-1]).startswith("P")
                - self.space_columns * after.text.startswith(" ")
                - self.pause_columns_per_s * (after.start_s - before.end_s)
            )

        return min(breaks, key=cost)

    def _unbreakable(self, words: Iterable[Word]) -> Iterator[Word]:
        """Runs of text between which a line may end, each no wider than a line."""
        runs: list[Word] = []
        for word in words:
            if runs and not _may_begin_line(word, after=runs[-1]):
                runs[-1] = Word(start_s=runs[-1].start_s, end_s=word.end_s, text=runs[-1].text + word.text)
            elif word.text.strip():
                runs.append(word)
        for run in runs:
            if self._fits([run]):
                yield run
            else:
                yield from spread(chop_cells(run.text, self.line_columns), run.start_s, run.end_s)

    def _fits(self, words: Line) -> bool:
        return _columns(words) <= self.line_columns


LAYOUT = Layout()


def _may_begin_line(word: Word, after: Word) -> bool:
    """After a space, or at a letter of a script without capitals, such as Chinese or Thai, unless a bracket opens."""
    # Whisper gives some words no time, and a subtitle of those alone would never show.
    if not word.text.strip() or word.end_s <= word.start_s:
        return False
    is_opened = unicodedata.category(after.text[-1]) in ("Ps", "Pi")
    return word.text.startswith(" ") or (unicodedata.category(word.text[0]) == "Lo" and not is_opened)


def _columns(words: Line) -> int:
    return cell_len(joined(words))
