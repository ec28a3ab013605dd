"""What the notes hold, in Markdown and in the HTML report alike."""

from dataclasses import dataclass, field

from keyclip.schemas.summary import Slide, clock
from keyclip.schemas.transcript import Sentence
from keyclip_renderer.export_interface import JobResult

_PARAGRAPH_PAUSE_S = 2
_LONGEST_PARAGRAPH_S = 45


@dataclass
class Paragraph:
    """Of the transcript."""

    video: int
    sentences: list[Sentence]

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    def goes_on_with(self, video: int, sentence: Sentence) -> bool:
        first, last = self.sentences[0], self.sentences[-1]
        return (
            (video, sentence.speaker) == (self.video, last.speaker)
            and sentence.start_s - last.end_s < _PARAGRAPH_PAUSE_S
            and sentence.start_s - first.start_s < _LONGEST_PARAGRAPH_S
        )


@dataclass
class Section:
    """A chapter, with all that belongs to it."""

    title: str
    time: str
    key_points: list[str]
    slides: dict[int, Slide] = field(default_factory=dict)
    """By their numbers, which count from 1."""
    paragraphs: list[Paragraph] = field(default_factory=list)


def notes_title(result: JobResult) -> str:
    """A talk in several files goes by its first. Other footage that is combined has no title of its own."""
    is_one = len(result.order) == 1 or result.summary.chapters
    return (result.summary.videos[result.order[0]].title if is_one else "") or result.name


def place_name(result: JobResult, video: int, *times_s: float) -> str:
    """`1:05`, or `1:05 to 2:30 in part-2.mp4`."""
    times = " to ".join(clock(int(time_s))[:-2] for time_s in times_s)
    return f"{times} in {result.summary.videos[video].name}" if len(result.summary.videos) > 1 else times


def sections_of(result: JobResult) -> list[Section]:
    """There are chapters wherever there is speech or a slide."""
    sections = [
        Section(chapter.title, place_name(result, chapter.video, chapter.start_s, chapter.end_s), chapter.key_points)
        for chapter in result.summary.chapters
    ]
    if not sections:
        return []
    for number, slide in enumerate(result.summary.slides, 1):
        sections[result.chapter_index.at(slide.video, (slide.start_s + slide.end_s) / 2)].slides[number] = slide
    first_copies = {result.sources[video].content: video for video in reversed(result.order)}.values()
    for video in filter(({*first_copies} & result.transcripts.keys()).__contains__, result.order):
        for sentence in result.transcripts[video].sentences:
            paragraphs = sections[result.chapter_index.at(video, (sentence.start_s + sentence.end_s) / 2)].paragraphs
            if paragraphs and paragraphs[-1].goes_on_with(video, sentence):
                paragraphs[-1].sentences.append(sentence)
            else:
                paragraphs.append(Paragraph(video, [sentence]))
    return sections
