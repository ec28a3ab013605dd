"""The renderer's steps: render the reel, and publish the other files."""

from collections.abc import Mapping

from keyclip.media.deadline import OpenVideo
from keyclip.media.video_info import VideoInfo
from keyclip.options import TIMELINE_EXPORTS, Options
from keyclip.schemas.source import Source
from keyclip.schemas.summary import REEL_FILE, SUMMARY_FILE, Summary, join_captions
from keyclip.schemas.transcript import Speech, Transcript
from keyclip.storage.result_files import ResultFiles
from keyclip_renderer.cuts import plan_cuts
from keyclip_renderer.files import result_files
from keyclip_renderer.reel import write_reel
from keyclip_renderer.subtitles import reel_cues
from keyclip_renderer.timelines import read_timeline_source


def render(
    open_videos: Mapping[int, OpenVideo],
    videos: Mapping[int, VideoInfo],
    speeches: Mapping[int, Speech],
    summary: Summary,
    *,
    results: ResultFiles,
) -> None:
    if cuts := plan_cuts(summary.clips, list(videos.values())):
        with results.create_seekable(REEL_FILE) as reel:
            write_reel(reel, cuts, reel_cues(cuts, _transcripts(speeches)), lambda video: open_videos[video]())


def publish(
    name: str,
    sources: Mapping[int, Source],
    open_videos: Mapping[int, OpenVideo],
    videos: Mapping[int, VideoInfo],
    speeches: Mapping[int, Speech],
    summary: Summary,
    timings_s: dict[str, float],
    *,
    options: Options,
    results: ResultFiles,
) -> Summary:
    cuts = plan_cuts(summary.clips, list(videos.values()))
    summary.text = join_captions(clip.text for clip in summary.clips)
    summary.timings_s = {stage: round(time_s, 3) for stage, time_s in timings_s.items()}
    summary.files = summary.keyframe_paths
    if options.reel and cuts:
        summary.files.append(REEL_FILE)
        for cut in cuts:
            cut.clip.reel_start_s, cut.clip.reel_end_s = (round(float(at_s), 3) for at_s in cut.reel_span_s)
    originals = {}
    if set(options.export) & set(TIMELINE_EXPORTS):
        for index, video in {cut.clip.video: cut.video for cut in cuts}.items():
            with open_videos[index]() as file:
                originals[index] = read_timeline_source(file, sources[index], video)
    for path, content in result_files(name, options, summary, cuts, _transcripts(speeches), results.read, originals):
        results.write(path, content)
        summary.files.append(path)
    summary.files.append(SUMMARY_FILE)
    results.write(SUMMARY_FILE, summary.model_dump_json(indent=1).encode())
    return summary


def _transcripts(speeches: Mapping[int, Speech]) -> dict[int, Transcript]:
    return {video: speech.transcript for video, speech in speeches.items()}
