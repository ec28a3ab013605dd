"""Which files a result has, and their contents. None is empty: without words there are no subtitles."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from keyclip.options import TIMELINE_EXPORTS, Options
from keyclip.schemas.summary import Summary
from keyclip.schemas.transcript import Transcript
from keyclip_renderer import overviews
from keyclip_renderer.chapters import title, youtube_chapters
from keyclip_renderer.cuts import Cut
from keyclip_renderer.subtitles import Cue, clip_cues, reel_cues, speech_cues, subtitles
from keyclip_renderer.timelines import TimelineSource, write_timeline

Files = Iterator[tuple[str, bytes]]


def result_files(
    job_name: str,
    options: Options,
    summary: Summary,
    cuts: Sequence[Cut],
    transcripts: Mapping[int, Transcript],
    read: overviews.ReadFile,
    timeline_sources: Mapping[int, TimelineSource],
) -> Files:
    """All but the keyframes, the reel and summary.json."""
    exports = options.export
    for video in range(len(summary.videos)):
        for name, content in _of_source(options, summary, video, transcripts):
            path = PurePosixPath(name)
            yield str(path.with_stem(f"{path.stem}-{video + 1}")) if len(summary.videos) > 1 else name, content
    if options.reel or "subtitles" in exports:
        yield from _subtitle_files("reel", reel_cues(cuts, transcripts))
    if cuts and "chapters" in exports:
        starts = [(float(cut.reel_span_s[0]), title(cut.clip, number)) for number, cut in enumerate(cuts, 1)]
        yield "reel-chapters.txt", _lines(youtube_chapters(starts, float(cuts[-1].reel_span_s[1])))
    if summary.keyframe_paths and "storyboard" in exports:
        yield "storyboard.jpg", overviews.storyboard(summary, read)
    if "html" in exports:
        yield "report.html", overviews.report(summary, job_name, read)
    for kind in TIMELINE_EXPORTS:
        if cuts and kind in exports:
            timeline = write_timeline(job_name, timeline_sources, summary.clips, kind, options.media_root)
            yield f"timeline.{kind}", timeline


def _of_source(options: Options, summary: Summary, video: int, transcripts: Mapping[int, Transcript]) -> Files:
    clips = {number: clip for number, clip in enumerate(summary.clips, 1) if clip.video == video}
    yield from _subtitle_files("summary", [cue for clip in clips.values() for cue in clip_cues(clip, transcripts)])
    if transcript := transcripts.get(video):
        yield "transcript.json", transcript.model_dump_json(indent=1).encode()
        if transcript.sentences:
            yield "transcript.vtt", subtitles(speech_cues(transcript.sentences), "vtt")
    if clips and "chapters" in options.export:
        starts = [(clip.start_s, title(clip, number)) for number, clip in clips.items()]
        yield "chapters.txt", _lines(youtube_chapters(starts, summary.videos[video].duration_s))


def _subtitle_files(stem: str, cues: list[Cue]) -> Files:
    return ((f"{stem}.{kind}", subtitles(cues, kind)) for kind in ("vtt", "srt") if cues)


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
