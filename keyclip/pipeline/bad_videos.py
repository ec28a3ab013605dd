"""Lets a combined job go on without a video that cannot be used."""

from keyclip.errors import Failure
from keyclip.options import without_video
from keyclip.schemas.job import JobInputs

# These are the file's own faults, which another try would meet again.
_BAD_FILE_CODES = frozenset(
    {"empty_file", "not_a_video", "still_image", "no_index", "playlist", "undecodable", "too_long", "too_large"}
)


def counts_on_places(inputs: JobInputs) -> bool:
    """The user's own clips and captions name videos by their number, so none can be taken out."""
    return bool(inputs.options.clips or inputs.corrections)


def without_source(inputs: JobInputs, gone: int) -> JobInputs:
    sources = [source for index, source in enumerate(inputs.sources) if index != gone]
    return inputs.model_copy(update={"sources": sources, "options": without_video(inputs.options, gone)})


def without_bad_video(inputs: JobInputs, failure: Failure) -> JobInputs | None:
    """None if the job has to fail."""
    if failure.video is None or failure.code not in _BAD_FILE_CODES:
        return None
    if len(inputs.sources) == 1 or counts_on_places(inputs):
        return None
    taken = {earlier.video for earlier in inputs.left_out}
    places = [place for place in range(len(inputs.sources) + len(taken)) if place not in taken]
    left_out = [*inputs.left_out, failure.model_copy(update={"video": places[failure.video]})]
    rest = without_source(inputs, failure.video)
    return rest.model_copy(update={"left_out": left_out, "as_sent": inputs.as_sent or inputs})
