"""The caption worker's steps: captions of a query's pictures, and of the clips' keyframes."""

import io

from keyclip.cached import add_captions, captioner_id, read_captions
from keyclip.pipeline.runner import Context
from keyclip.pipeline.table import CAPTION_BATCH, Part
from keyclip.pipeline.task import Outcome
from keyclip.schemas.job import JobRecord
from keyclip.schemas.picture import Caption, Picture
from keyclip.settings import Settings
from keyclip_captioner.loader import load_captioner
from keyclip_captioner.picture_reader import decode_picture

# A model would invent a scene for a picture that has none.
BLANK_CAPTION = "The picture is blank."


def load(settings: Settings) -> None:
    load_captioner(settings)
    captioner_id(settings)


def caption(context: Context, job: JobRecord, part: Part) -> Outcome:
    batch, options = job.uncaptioned[part.number * CAPTION_BATCH :][:CAPTION_BATCH], job.options
    widths = {options.beam_width, 1} if options.compare_greedy else {options.beam_width}
    keyframes = [(clip.video, clip.keyframe) for clip in job.summary.clips if clip.keyframe] if job.summary else []
    blank = {Picture(video, keyframe.time_ms): BLANK_CAPTION for video, keyframe in keyframes if keyframe.blank}
    texts = {width: _recall(context, job, batch, width) | blank for width in widths}
    if new := [one for one in batch if any(one not in known for known in texts.values())]:
        jpegs = (context.read_cached(job.inputs[one.video].source.picture_key(one.time_ms)) for one in new)
        pictures = [decode_picture(io.BytesIO(jpeg)) for jpeg in jpegs]
        for width, written in load_captioner(context.settings).caption(pictures, widths).items():
            texts[width] |= (added := dict(zip(new, written, strict=True)))
            _keep(context, job, added, width)

    def captions(width: int) -> list[Caption]:
        return [Caption(one, texts[width][one]) for one in batch]

    greedy = captions(1) if options.compare_greedy else []
    return Outcome(captions=captions(options.beam_width), greedy_captions=greedy, shown_to_model=new)


describe = caption


def _recall(context: Context, job: JobRecord, pictures: list[Picture], width: int) -> dict[Picture, str]:
    return {
        Picture(video, time_ms): text
        for video in {one.video for one in pictures}
        for time_ms, text in read_captions(context, job.inputs[video].source, width).items()
    }


def _keep(context: Context, job: JobRecord, texts: dict[Picture, str], width: int) -> None:
    for video in {one.video for one in texts}:
        own = {one.time_ms: text for one, text in texts.items() if one.video == video}
        add_captions(context, job.inputs[video].source, width, own)
