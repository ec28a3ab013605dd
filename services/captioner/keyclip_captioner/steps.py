"""The caption worker's step."""

import io
from collections.abc import Iterator, Mapping, Sequence

from keyclip.media.still_picture import decode_picture
from keyclip.models.object_detection import DetectorNetwork
from keyclip.options import Options
from keyclip.pipeline.step import Part
from keyclip.schemas.picture import Caption, Picture
from keyclip_captioner.caption_check import fitting_terms
from keyclip_captioner.captioner_loader import Captioner
from keyclip_captioner.checked_captions import PromptedCaptioner, checked_captions
from keyclip_captioner.picture_evidence import MeasuredEvidence, PictureJudge

_GREEDY = 1


def caption(
    jpegs: Mapping[Picture, bytes],
    *,
    parts: Sequence[Part],
    options: Options,
    captioner: Captioner,
    picture_judge: PictureJudge,
    caption_detector: DetectorNetwork,
) -> Iterator[Caption]:
    """A captioner that the user trained writes in their words, of any language, so its captions are not checked."""
    pictures = [decode_picture(io.BytesIO(jpegs[Picture._make(part)])) for part in parts]
    width = options.beam_width
    widths = {width, _GREEDY} if options.compare_greedy else {width}
    if isinstance(captioner, PromptedCaptioner):
        evidence = [MeasuredEvidence(picture, picture_judge, caption_detector) for picture in pictures]
        texts = checked_captions(captioner, pictures, evidence, widths)
        terms = list(map(fitting_terms, texts[width], evidence, strict=True))
    else:
        texts, terms = captioner.caption(pictures, widths), [[] for _ in pictures]
    for index, text in enumerate(texts[width]):
        greedy_text = texts[_GREEDY][index] if options.compare_greedy else None
        yield Caption(text=text, beam_width=width, greedy_text=greedy_text, terms=terms[index])
