"""The caption worker's steps: captions of a query's pictures, and of the clips' keyframes."""

import io

from keyclip.job import Caption, JobRecord, Outcome
from keyclip.phases import CAPTION_BATCH, Part
from keyclip.settings import Settings
from keyclip.steps import Context
from keyclip_captioner.captioners import load_captioner
from keyclip_captioner.pictures import decode_picture

# A model would invent a scene for a picture that has none.
BLANK_CAPTION = "The picture is blank."


def load(settings: Settings) -> None:
    load_captioner(settings)


def caption(context: Context, job: JobRecord, part: Part) -> Outcome:
    batch, options = job.uncaptioned[part.number * CAPTION_BATCH :][:CAPTION_BATCH], job.options
    blank = job.blank_pictures
    pictures = {
        one: decode_picture(io.BytesIO(context.read_cached(job.inputs[one.video].source.picture_key(one.time_ms))))
        for one in batch
        if one not in blank
    }
    widths = {options.beam_width, 1} if options.compare_greedy else {options.beam_width}
    written = load_captioner(context.settings).caption(list(pictures.values()), widths) if pictures else {}

    def captions(width: int) -> list[Caption]:
        texts = dict(zip(pictures, written.get(width, []), strict=True))
        return [Caption(one, texts.get(one, BLANK_CAPTION)) for one in batch]

    return Outcome(captions=captions(options.beam_width), greedy_captions=captions(1) if options.compare_greedy else [])


describe = caption
