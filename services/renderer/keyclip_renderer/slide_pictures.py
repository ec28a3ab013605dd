"""Puts the slides into a result."""

from collections.abc import Mapping, Sequence

from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.picture import Picture
from keyclip.schemas.summary import Slide
from keyclip.storage.result_file_store import ResultFiles


def publish_slides(
    order: Sequence[int], frames: Mapping[int, list[TextFrame]], jpegs: Mapping[Picture, bytes], results: ResultFiles
) -> list[Slide]:
    """One that two videos show, with the same text, is listed for the first."""
    slides: list[Slide] = []
    for video in order:
        earlier = {slide.text for slide in slides if slide.text}
        for frame in frames[video]:
            if frame.kind == "slide" and frame.text not in earlier:
                path = f"slides/{len(slides) + 1:04d}.jpg"
                results.write(path, jpegs[Picture(video, frame.time_ms)])
                slides.append(Slide(video=video, start_s=frame.start_s, end_s=frame.end_s, path=path, text=frame.text))
    return slides
