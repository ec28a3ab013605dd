"""Puts the lines of a slide in reading order, and tells its heading and its template from the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple


@dataclass(frozen=True)
class LayoutTuning:
    """Places are shares of the picture, and gaps are in heights of a line.

    Attributes:
        word_gap: Pieces of one row that are closer are one line.
        line_gap: A line that is closer to the one above it belongs to that one's block.
        margin_share: Headers, footers, page numbers and clocks lie this near the top or the bottom.
        corner_from: A line in the top margin that starts further right is a logo.
        small_share: One that is lower than this share of the tallest line is a header, and never the heading.
        template_slides: A line in the margins is of the template if it is on so many slides, and on half of them.
        same_size_share: Lines of one size differ this much in height, by the letters that they have.
        heading_zone: A heading that is no larger than the rest starts above this.
        title_zone: A larger one starts above this.
        most_heading_words: Lines with more are a paragraph.
    """

    word_gap: float = 0.6
    line_gap: float = 1.0
    margin_share: float = 0.1
    corner_from: float = 0.5
    small_share: float = 0.7
    template_slides: int = 3
    same_size_share: float = 0.8
    heading_zone: float = 0.3
    title_zone: float = 0.7
    most_heading_words: int = 14


TUNING = LayoutTuning()


class Line(NamedTuple):
    """Its edges are shares of the picture."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


def marginal_lines(lines: Sequence[Line]) -> list[Line]:
    tallest = max((line.height for line in lines), default=0)
    return [
        line
        for line in lines
        if line.middle > 1 - TUNING.margin_share
        or (
            line.middle < TUNING.margin_share
            and (line.left > TUNING.corner_from or line.height < TUNING.small_share * tallest)
        )
    ]


def without_template(slides: Sequence[Sequence[Line]]) -> list[list[Line]]:
    """A footer would make each slide a hit for the course's name."""
    margins = [marginal_lines(lines) for lines in slides]
    counts = Counter(letters for lines in margins for letters in set(map(_letters, lines)))
    least = max(TUNING.template_slides, len(slides) / 2)
    return [
        [line for line in lines if line not in margin or counts[_letters(line)] < least]
        for lines, margin in zip(slides, margins, strict=True)
    ]


def in_reading_order(pieces: Sequence[Line]) -> list[Line]:
    """Block by block, so that two columns are not read across."""
    blocks: list[list[Line]] = []
    for line in _whole_lines(pieces):
        if block := next((block for block in reversed(blocks) if _is_below(block[-1], line)), None):
            block.append(line)
        else:
            blocks.append([line])
    return [line for block in blocks for line in block]


def heading_of(lines: Sequence[Line]) -> str:
    """The first of the largest lines, with those that go on from it. `lines` are in reading order."""
    margin = marginal_lines(lines)
    worded = [line for line in lines if line not in margin and len(_letters(line)) > 1]
    # What has no capital is more often a logo or an address.
    worded = [line for line in worded if not line.text.islower()] or worded
    if not worded:
        return ""
    tallest = max(line.height for line in worded)
    first = min((line for line in worded if line.height >= TUNING.small_share * tallest), key=lambda line: line.top)
    heading, least_height = [first], TUNING.same_size_share * first.height
    for line in lines[lines.index(first) + 1 :]:
        is_close = line.top - heading[-1].bottom < first.height / (2 if line.text[0].islower() else 4)
        if line.height < least_height or not is_close or not _is_below(heading[-1], line):
            break
        heading.append(line)
    rest = [line.height for line in lines if line not in heading]
    stands_out, text = not rest or median(rest) < least_height, " ".join(line.text for line in heading)
    if first.top > (TUNING.title_zone if stands_out else TUNING.heading_zone):
        return ""
    if stands_out and len(text.split()) <= TUNING.most_heading_words:
        return text
    runs_on = len(heading) > 1 and heading[1].text[0].islower()
    return "" if runs_on else first.text


def _whole_lines(pieces: Sequence[Line]) -> list[Line]:
    """Row by row, from left to right."""
    rows: list[list[Line]] = []
    for piece in sorted(pieces, key=lambda piece: piece.middle):
        if rows and piece.middle - rows[-1][0].middle < min(piece.height, rows[-1][0].height) / 2:
            rows[-1].append(piece)
        else:
            rows.append([piece])
    lines: list[Line] = []
    for row in rows:
        for index, piece in enumerate(sorted(row, key=lambda piece: piece.left)):
            if index and piece.left - lines[-1].right < TUNING.word_gap * piece.height:
                lines[-1] = lines[-1]._replace(text=f"{lines[-1].text} {piece.text}", right=piece.right)
            else:
                lines.append(piece)
    return lines


def _is_below(upper: Line, lower: Line) -> bool:
    overlaps = lower.left < upper.right and upper.left < lower.right
    return overlaps and upper.bottom < lower.middle and lower.top - upper.bottom < TUNING.line_gap * lower.height


def _letters(line: Line) -> str:
    """Without digits, so that page numbers are alike."""
    return "".join(filter(str.isalpha, line.text.casefold()))
