"""The caption worker's step."""

import io
from functools import cache

from PIL import Image

from keyclip.errors import KeyclipError
from keyclip.flow import CAPTION_BATCH
from keyclip.hub import model_folder
from keyclip.job import JobRecord, Outcome
from keyclip.settings import Settings
from keyclip.steps import Context, given
from keyclip_captioner.pretrained import PretrainedCaptioner

# A model would invent a scene for a picture that has none.
BLANK_CAPTION = "The picture is blank."
_LARGEST_PICTURE = (1024, 1024)


@cache
def load(settings: Settings) -> PretrainedCaptioner:
    try:
        return PretrainedCaptioner(model_folder(settings.captioner, settings), settings)
    except (OSError, ValueError, AttributeError) as error:
        detail = "The captioner cannot be loaded. It must be an image-to-text chat model with safetensors weights."
        raise KeyclipError("model_unavailable", detail) from error


def caption(context: Context, job: JobRecord, index: int) -> Outcome:
    clips = dict(list(enumerate(given(job.summary).clips))[index * CAPTION_BATCH : (index + 1) * CAPTION_BATCH])
    pictures = {
        number: _picture(context.blobs.read(job.file_key(clip.keyframe.path)))
        for number, clip in clips.items()
        if not clip.keyframe.blank
    }
    widths = {job.options.beam_width, 1} if job.options.compare_greedy else {job.options.beam_width}
    written = load(context.settings).caption(list(pictures.values()), widths) if pictures else {}

    def by_clip(width: int) -> dict[int, str]:
        return dict.fromkeys(clips, BLANK_CAPTION) | dict(zip(pictures, written.get(width, []), strict=True))

    greedy = by_clip(1) if job.options.compare_greedy else {}
    return Outcome(captions=by_clip(job.options.beam_width), greedy_captions=greedy)


def _picture(jpeg: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(jpeg))
    picture.draft("RGB", _LARGEST_PICTURE)  # JPEG can decode straight to a smaller size.
    return picture.convert("RGB")
