"""The caption worker's step."""

import io

from PIL import Image

from keyclip.flow import CAPTION_BATCH
from keyclip.job import JobRecord, Outcome
from keyclip.settings import Settings
from keyclip.steps import Context, given
from keyclip_captioner.captioners import load_captioner

# A model would invent a scene for a picture that has none.
BLANK_CAPTION = "The picture is blank."
_LARGEST_PICTURE = (1024, 1024)


def load(settings: Settings) -> None:
    load_captioner(settings)


def caption(context: Context, job: JobRecord, index: int) -> Outcome:
    clips = dict(list(enumerate(given(job.summary).clips))[index * CAPTION_BATCH : (index + 1) * CAPTION_BATCH])
    pictures = {
        number: _picture(context.blobs.read(job.file_key(clip.keyframe.path)))
        for number, clip in clips.items()
        if not clip.keyframe.blank
    }
    widths = {job.options.beam_width, 1} if job.options.compare_greedy else {job.options.beam_width}
    written = load_captioner(context.settings).caption(list(pictures.values()), widths) if pictures else {}

    def by_clip(width: int) -> dict[int, str]:
        return dict.fromkeys(clips, BLANK_CAPTION) | dict(zip(pictures, written.get(width, []), strict=True))

    greedy = by_clip(1) if job.options.compare_greedy else {}
    return Outcome(captions=by_clip(job.options.beam_width), greedy_captions=greedy)


def _picture(jpeg: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(jpeg))
    picture.draft("RGB", _LARGEST_PICTURE)  # JPEG can decode straight to a smaller size.
    return picture.convert("RGB")
