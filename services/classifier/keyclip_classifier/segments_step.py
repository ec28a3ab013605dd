"""The step that lists the reel's segments. It is not the renderer's, or captions would wait for a busy renderer."""

from collections.abc import Mapping

from keyclip.burnt_text import burnt_texts
from keyclip.clip_timing import plan_cuts
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.pipeline.fan_outs import clip_part
from keyclip.pipeline.step import Part
from keyclip.recap_layout import RecapLayout
from keyclip.reel_layout import canvas_size, common_projection, segments_of
from keyclip.schemas.segment import FramedShot, ReelSegments
from keyclip.schemas.summary import Summary
from keyclip.schemas.transcript import Speech


def list_segments(
    videos: Mapping[int, VideoInfo],
    speeches: Mapping[int, Speech],
    summary: Summary,
    framings: Mapping[Part, list[FramedShot]],
    *,
    options: Options,
) -> ReelSegments:
    segments, is_recap, infos = ReelSegments(), options.preset == "recap", list(videos.values())
    if is_recap and options.reel:
        segments.of_recap = list(RecapLayout(summary, infos, options).segments())
    if is_recap and not options.writes_clips:
        return segments
    cuts = plan_cuts(summary.clips, infos)
    burns = options.burn_subtitles and not common_projection(cuts)
    # Sound alone gets a picture for its words.
    canvas = canvas_size(cuts, options.aspect) or (canvas_size(cuts, "16:9") if burns else None)
    if canvas is None:
        return segments
    transcripts = {video: speech.transcript for video, speech in speeches.items()} if burns else {}
    for cut in cuts:
        clip, with_title = cut.clip, "clips" in options.export
        texts = burnt_texts(clip, transcripts.get(clip.video), with_title=with_title) if burns else []
        own = segments_of(cut, canvas, framings.get(clip_part(clip), []), texts)
        segments.of_clips.append([(clip.video, segment) for segment in own])
    return segments
