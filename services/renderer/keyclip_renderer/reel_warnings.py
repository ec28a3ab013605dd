"""Says where a reel is not what its options asked for."""

from collections.abc import Sequence

from keyclip.clip_timing import Cut
from keyclip.options import Options
from keyclip.reel_layout import common_projection
from keyclip.schemas.segment import ReelSegments


def reel_warnings(cuts: Sequence[Cut], segments: ReelSegments, options: Options) -> list[str]:
    if options.preset == "recap" or not cuts:
        return []
    is_spherical = common_projection(cuts) is not None
    has_words = any(segment.texts for of_clip in segments.of_clips for _, segment in of_clip)
    holding = {
        "This is 360-degree video, which keeps its shape and gets no words drawn into it.": (
            is_spherical and (options.aspect or options.burn_subtitles)
        ),
        "The reel is flat, so its 360-degree clips look stretched. Summarise those by themselves.": (
            not is_spherical and any(cut.video.projection for cut in cuts)
        ),
        "The clips have no speech and no caption of yours, so no subtitles were drawn.": (
            options.burn_subtitles and not is_spherical and not has_words
        ),
        "There is no picture and the sound is muted, so there is no reel.": options.mute and not segments.of_clips,
    }
    return [warning for warning, holds in holding.items() if holds]
