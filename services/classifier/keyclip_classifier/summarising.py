"""Describes the chosen clips as a summary."""

from keyclip.corrections import Corrections
from keyclip.job import JobRecord
from keyclip.summary import Clip, Keyframe, SummarisedVideo, Summary, clock, keyframe_path
from keyclip.transcript import Speech, Transcript
from keyclip_classifier.choosing import Choice, Chosen
from keyclip_classifier.keyframes import choose_keyframe, clip_seconds
from keyclip_classifier.listening import HINT, is_mostly_speech
from keyclip_classifier.sequence import VideoSequence


def summarise(job: JobRecord, sequence: VideoSequence, choice: Choice, speeches: dict[int, Speech]) -> Summary:
    videos = [
        SummarisedVideo(
            name=one.source.name,
            **features.video.model_dump(include={"duration_s", "width", "height"}),
            scores=choice.scored.scores[sequence.seconds(index)].round(4).tolist(),
        )
        for index, (one, features) in enumerate(zip(job.inputs, sequence.videos, strict=True))
    ]
    clips = []
    for index, chosen in enumerate(choice.clips):
        scores = videos[chosen.video].scores[clip_seconds(chosen.span)]
        said = speeches[chosen.video].transcript.within(*chosen.span) if chosen.video in speeches else []
        clips.append(
            Clip(
                video=chosen.video,
                start_s=chosen.span[0],
                end_s=chosen.span[1],
                score=round(sum(scores) / len(scores), 4),
                reason=chosen.reason,
                keyframe=_keyframe(job, sequence, choice, chosen, index),
                caption=chosen.caption,
                speech=" ".join(sentence.text for sentence in said) or None,
            )
        )
    corrections = Corrections(job.corrections)
    for clip in clips:
        clip.caption = (corrections.caption(clip) if clip.caption is None else clip.caption) or None
        clip.own_caption = clip.caption is not None
    return Summary(videos=videos, clips=clips, warnings=[*_warnings(job, sequence, speeches), *choice.warnings])


def _keyframe(job: JobRecord, sequence: VideoSequence, choice: Choice, chosen: Chosen, index: int) -> Keyframe | None:
    if not sequence.videos[chosen.video].video.has_picture:
        return None
    (start_s, end_s), offset_s = chosen.span, sequence.starts_s[chosen.video]
    # A picture that the query was matched against has its caption already, and shows what matched.
    for video, time_ms in job.surveyed:
        if video == chosen.video and start_s <= time_ms / 1000 < end_s:
            return Keyframe(time_s=time_ms / 1000, path=keyframe_path(index))
    keyframe = choose_keyframe(choice.scored, (start_s + offset_s, end_s + offset_s), index)
    return keyframe.model_copy(update={"time_s": round(keyframe.time_s - offset_s, 3)})


def _warnings(job: JobRecord, sequence: VideoSequence, speeches: dict[int, Speech]) -> list[str]:
    warnings = []
    for index, (one, features) in enumerate(zip(job.inputs, sequence.videos, strict=True)):
        own = list(features.video.warnings)
        if index in sequence.repeats and not job.options.clips:
            own.append("This is the same file as another, so it is left out.")
        transcript = speeches[index].transcript if index in speeches else Transcript()
        if unclear_s := transcript.unclear_s:
            unclear = (
                f"{sum(end - start for start, end in unclear_s):.0f} s of speech, from {clock(unclear_s[0][0])} on"
            )
            own.append(f"The transcript may be wrong or have gaps in {unclear}, as it was unclear.")
        elif job.options.transcribe and not transcript.sentences:
            own += ["No speech was heard."] if features.video.has_picture else []
        warnings += [f"{one.source.name}: {text}" if len(job.inputs) > 1 else text for text in own]
    if not job.options.transcribe and is_mostly_speech(sequence.features, sequence.signals):
        warnings.append(HINT)
    return warnings
