"""The caption worker's step."""

import io
from collections.abc import Iterator, Mapping, Sequence

from keyclip.options import Options
from keyclip.pipeline.step import Part
from keyclip.schemas.picture import Caption, Picture
from keyclip_captioner.captioner_loader import Captioner
from keyclip_captioner.picture_reader import decode_picture

_GREEDY = 1


def caption(
    jpegs: Mapping[Picture, bytes], *, parts: Sequence[Part], options: Options, captioner: Captioner
) -> Iterator[Caption]:
    pictures = [decode_picture(io.BytesIO(jpegs[Picture._make(part)])) for part in parts]
    width = options.beam_width
    texts = captioner.caption(pictures, {width, _GREEDY} if options.compare_greedy else {width})
    for index, text in enumerate(texts[width]):
        yield Caption(
            text=text, beam_width=width, greedy_text=texts[_GREEDY][index] if options.compare_greedy else None
        )
