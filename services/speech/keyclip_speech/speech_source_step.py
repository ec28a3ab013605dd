"""The step that decides where a video's words come from: a transcript that exists, Whisper, or nowhere.

It runs before the picture is measured, so that a transcript that does not fit is refused at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from keyclip.errors import KeyclipError
from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import ANALYSED
from keyclip.media.deadline import OpenVideo
from keyclip.media.demuxer import VideoFile
from keyclip.media.subtitle_tracks import read_subtitle_tracks
from keyclip.media.transcript_input import transcript_content
from keyclip.media.video_info import Span, VideoInfo
from keyclip.options import Options
from keyclip.schemas.speech_source import SpeechSource, TranscriptContent
from keyclip.schemas.transcript import Transcript
from keyclip.transcripts.cues import Cue, read_cues
from keyclip.transcripts.reader import read_transcript, transcript_of
from keyclip.transcripts.telemetry import is_telemetry
from keyclip_speech import transcript_fit, voice_sampling
from keyclip_speech.voice_sampling import HeardStretch

_SAMPLED_SENTENCES = 6


def find_speech(
    open_video: OpenVideo, video: VideoInfo, transcripts: list[TranscriptContent], *, options: Options
) -> tuple[SpeechSource, Transcript]:
    """The transcript is empty unless the words come from one."""
    with open_video() as file:
        if video.is_transcript:
            return SpeechSource(kind="transcript"), read_transcript(transcript_content(file), options.language)
        finder = _Finder(file, video, options)
        given = next((transcript for transcript in transcripts if not transcript.file.is_found), None)
        if transcript := finder.checked(given) if given else finder.found(transcripts):
            return SpeechSource(kind="transcript", warnings=finder.warnings), transcript
        return finder.without_transcript(), Transcript()


@dataclass
class _Finder:
    file: VideoFile
    video: VideoInfo
    options: Options
    warnings: list[str] = field(default_factory=list)

    @property
    def has_sound(self) -> bool:
        return self.video.audio is not None and self.video.audio.peak > 1

    @cached_property
    def heard(self) -> list[HeardStretch]:
        return self._hear(voice_sampling.even_stretches(self.video.duration_s))

    def checked(self, given: TranscriptContent) -> Transcript:
        name = given.file.name
        try:
            transcript = read_transcript(given.content, self.options.language)
        except KeyclipError as error:
            raise KeyclipError(error.code, f"{name}: {error.detail}") from None
        doubt = self._doubt_by_ear(transcript) if self.has_sound else None
        overrun = transcript_fit.overrun(transcript, self.video)
        if cause := transcript_fit.plain_misfit(transcript, self.video, self.heard) or (doubt and overrun):
            raise KeyclipError("transcript_mismatch", f"{name} does not fit this video: {cause}.")
        if cause := doubt or overrun:
            self.warnings.append(f"Check that {name} belongs to this video: {cause}.")
        return self._adopted(transcript, name)

    def found(self, sidecars: Sequence[TranscriptContent]) -> Transcript | None:
        if not self.options.looks_for_transcripts:
            return None
        passed_over = []
        for name, cues in self._candidates(sidecars):
            if is_telemetry(cues) or not (transcript := transcript_of(cues)).sentences:
                continue
            if not (cause := self._doubt(transcript)):
                return self._adopted(transcript, name)
            passed_over.append(f"Passed over {name} as a transcript: {cause}.")
        self.warnings += passed_over
        return None

    def without_transcript(self) -> SpeechSource:
        is_asked = self.options.insists_on_speech or not self.video.has_picture
        if not is_asked:
            kind = "whisper" if voice_sampling.is_mostly_speech(self.heard) else "none"
        elif not self.has_sound:
            kind = "silence"
        else:
            is_known = voice_sampling.is_heard_whole(self.video.duration_s)
            kind = "silence" if is_known and not voice_sampling.voice_s(self.heard) else "whisper"
        return SpeechSource(kind=kind, warnings=self.warnings)

    def _candidates(self, sidecars: Sequence[TranscriptContent]) -> Iterator[tuple[str, list[Cue]]]:
        for sidecar in sidecars:
            try:
                yield sidecar.file.name, read_cues(sidecar.content)
            except KeyclipError as error:
                self.warnings.append(f"Passed over {sidecar.file.name}. {error.detail}")
        if self.has_sound:
            for number, cues in read_subtitle_tracks(self.file, self.video).items():
                yield f"subtitle track {number}", cues

    def _doubt(self, transcript: Transcript) -> str | None:
        if self.options.language not in (None, transcript.language):
            return f"its language is `{transcript.language}`"
        if transcript_fit.describes_pictures(transcript):
            return "it describes pictures"
        if cause := transcript_fit.overrun(transcript, self.video) or transcript_fit.plain_misfit(
            transcript, self.video, self.heard
        ):
            return cause
        if not self.has_sound:
            return transcript_fit.doubt_without_sound(transcript, self.video)
        return self._doubt_by_ear(transcript)

    def _doubt_by_ear(self, transcript: Transcript) -> str | None:
        at_sentences_s: list[Span] = []
        if not voice_sampling.is_heard_whole(self.video.duration_s):  # Even stretches can miss sparse speech.
            sampled = transcript.sentences[:: len(transcript.sentences) // _SAMPLED_SENTENCES + 1]
            starts_s = [sentence.start_s for sentence in sampled if sentence.start_s < self.video.duration_s]
            at_sentences_s = [(start_s, start_s + voice_sampling.TUNING.stretch_s) for start_s in starts_s]
        return transcript_fit.doubt(transcript, self.heard, self._hear(at_sentences_s))

    def _adopted(self, transcript: Transcript, name: str) -> Transcript:
        return transcript.model_copy(update={"sentences": transcript.within(0, self.video.duration_s), "source": name})

    def _hear(self, spans_s: list[Span]) -> list[HeardStretch]:
        if not (self.has_sound and spans_s):
            return []
        with AudioReader(self.file, self.video, ANALYSED) as reader:
            return [voice_sampling.hear(reader, span_s) for span_s in spans_s]
