"""Builds a summary from scored videos: its clips, their keyframes and speech, and its warnings."""

from collections.abc import Sequence
from itertools import pairwise

from keyclip.cameras.file_names import camera_name
from keyclip.cameras.recording_times import RecordingTime
from keyclip.caption_corrections import Correction, Corrections
from keyclip.options import Options
from keyclip.schemas.match import Match
from keyclip.schemas.music import Music
from keyclip.schemas.summary import Clip, Keyframe, SummarisedVideo, Summary, clock, keyframe_path
from keyclip.schemas.transcript import Transcript
from keyclip_classifier.cameras.event_clips import as_events
from keyclip_classifier.input_video import InputVideo, distinct_videos, first_copies, recordings_among, times_of
from keyclip_classifier.keyframes import choose_keyframe
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.clip_spans import ClipSpan
from keyclip_classifier.selection.select import select_clips
from keyclip_classifier.sentence_scoring.sentence_model import SentenceModel
from keyclip_classifier.time_series import seconds_of

_ROUNDING_S = 1e-3
_TRACK_HINT = " Some of the audio tracks were not used. The `audio_track` option picks one."


def build_summary(
    videos: Sequence[InputVideo],
    options: Options,
    matches: Sequence[Match] = (),
    corrections: Sequence[Correction] = (),
    sentence_scorer: SentenceModel | None = None,
    music: Music | None = None,
) -> Summary:
    """A summary whose only captions are the user's.

    Args:
        videos: In the order given, and scored together by `score_videos`.
        options: How clips are to be chosen.
        matches: For a query, what it fits.
        corrections: The captions that the user wrote in earlier cuts, the oldest first.
        sentence_scorer: By default, the shipped one.
        music: The user's, on whose beats the cuts are to fall.
    """
    choice = select_clips(videos, options, matches, sentence_scorer, music)
    times = times_of(videos, options)
    summarised = [
        SummarisedVideo(
            name=video.name,
            **scored.features.video.model_dump(include={"duration_s", "width", "height"}),
            scores=scored.scores.round(4).tolist(),
            folder=video.folder,
            camera=camera_name(video.path),
            recorded_at=time.recorded_at,
            recorded_at_source=time.source,
            time_zone=time.time_zone,
        )
        for video, scored, time in zip(videos, choice.videos, times, strict=True)
    ]
    clips, corrected = [], Corrections(corrections)
    for clip_index, (span, reason, edit, title) in enumerate(choice.clips):
        scores = summarised[span.video].scores[seconds_of(span.times_s)]
        speech = videos[span.video].speech
        said = speech.transcript.within(*span.times_s) if speech else []
        started_at = summarised[span.video].clock_at(span.start_s)
        clip = Clip(
            **span._asdict(),
            score=round(sum(scores) / len(scores), 4),
            reason=reason,
            keyframe=_keyframe(choice.videos[span.video], span, clip_index, follow_scores=bool(options.query)),
            speech=" ".join(sentence.text for sentence in said) or None,
            clock=started_at.isoformat(timespec="milliseconds" if started_at.microsecond else "seconds")
            if started_at
            else None,
        )
        corrected.apply(clip, edit)
        clip.title = clip.speech and (clip.caption if clip.own_caption and clip.caption else title)
        clips.append(clip)
    _mark_joins(clips, videos)
    if options.keeps_events:
        clips = as_events(clips, summarised, choice.videos, [video.sightings for video in videos])
        for clip_index, clip in enumerate(clips):
            clip.keyframe = clip.keyframe and clip.keyframe.model_copy(update={"path": keyframe_path(clip_index)})
    warnings = [*_warnings(videos, times, options), *choice.warnings]
    return Summary(videos=summarised, clips=clips, chapters=choice.chapters, warnings=warnings)


def _mark_joins(clips: Sequence[Clip], videos: Sequence[InputVideo]) -> None:
    """A clip that crosses from one part of a split recording into the next is one in each."""
    joins = {join for parts in recordings_among(videos, distinct_videos(videos)) for join in pairwise(parts)}
    for before, after in pairwise(clips):
        meets = before.end_s >= videos[before.video].scored.duration_s - _ROUNDING_S and after.start_s == 0
        after.continues = meets and (before.video, after.video) in joins


def _keyframe(video: ScoredVideo, span: ClipSpan, clip_index: int, *, follow_scores: bool) -> Keyframe | None:
    has_picture = video.features.video.has_picture
    return choose_keyframe(video, span.times_s, clip_index, follow_scores=follow_scores) if has_picture else None


def _warnings(videos: Sequence[InputVideo], times: Sequence[RecordingTime], options: Options) -> list[str]:
    warnings = []
    for index, (video, first_copy) in enumerate(zip(videos, first_copies(videos), strict=True)):
        texts = list(video.scored.features.video.warnings)
        if first_copy != index and not options.clips:
            texts.append("This is the same file as another, so it is left out.")
        texts += filter(None, [times[index].warning])
        if (options.zone or options.ignore) and (moving_s := int((~video.scored.features.fixed_camera).sum())):
            texts.append(
                f"Zones need a camera that stands still, and do not apply to the {moving_s} s in which it moves."
            )
        texts += video.speech_source.warnings if video.speech_source else []
        if video.speech or options.transcribe:
            texts += _speech_warnings(video, options)
        if not video.speech and any(edit.video == index and edit.text for edit in options.sentences):
            texts.append("Your corrected sentences are not used, as the speech is not followed.")
        warnings += [f"{video.name}: {text}" if len(videos) > 1 else text for text in texts]
    return warnings


def _speech_warnings(video: InputVideo, options: Options) -> list[str]:
    transcript, probed = video.speech.transcript if video.speech else Transcript(), video.scored.features.video
    if unclear_s := transcript.unclear_s:
        unclear = f"{sum(end - start for start, end in unclear_s):.0f} s of speech, from {clock(unclear_s[0][0])} on"
        hint = "" if options.language else _language_hint(transcript)
        return [f"The transcript may be wrong or have gaps in {unclear}, as it was unclear.{hint}"]
    if transcript.sentences or not probed.has_picture:
        return []
    has_unused_tracks = probed.audio_tracks > max(len(probed.mix), 1)
    return [f"No speech was heard.{_TRACK_HINT if has_unused_tracks else ''}"]


def _language_hint(transcript: Transcript) -> str:
    """Names the languages in which the unclear speech was written, or else that of the rest."""
    unclear = [sentence for span_s in transcript.unclear_s for sentence in transcript.within(*span_s)]
    languages = dict.fromkeys(sentence.language for sentence in unclear) or [transcript.language]
    if named := " and ".join(f"`{language}`" for language in languages if language):
        return f" The language was taken to be {named}. If that is wrong, state it with the `language` option."
    return " It may help to state its language with the `language` option."
