"""The pipeline: every step of a job, in order. Both engines, and re-cuts, run this and nothing else."""

from keyclip.options import Options
from keyclip.pipeline import fan_outs
from keyclip.pipeline.step import Step

CAPTION_BATCH = 8
TIMED_STAGES = ("save", "extract_features", "transcribe", "match", "classify", "cluster", "drop", "caption", "render")
"""The order of `timings_s`. A stage that is not listed comes last."""


STEPS = (
    Step(
        name="probe",
        service="features",
        function="keyclip_features.steps:probe",
        scope="video",
        reads=("video_file",),
        options=("audio_track",),
        writes=("video",),
        streams=("audio",),
        scratch=("audio",),
        stage="extract_features",
        progress_share=2,
        priority="new",
    ),
    Step(
        name="measure",
        service="features",
        function="keyclip_features.steps:measure",
        scope="item",
        fan_out=fan_outs.CHUNKS,
        reads=("video_file", "video", "audio"),
        models=("detector", "image_encoder", "embedder"),
        writes=("chunk",),
        scratch=("chunk",),
        stage="extract_features",
        progress_share=40,
        is_slow=True,
    ),
    Step(
        name="join",
        service="features",
        function="keyclip_features.steps:join",
        scope="video",
        reads=("video", "chunk"),
        models=("detector", "embedder"),
        writes=("features", "speech_starts"),
        stage="extract_features",
    ),
    Step(
        name="transcribe",
        service="speech",
        function="keyclip_speech.transcribe_step:transcribe",
        scope="item",
        fan_out=fan_outs.SPEECH_SEGMENTS,
        when=lambda options: options.transcribe,
        reads=("video_file", "video", "speech_starts"),
        options=("language",),
        models=("transcriber",),
        writes=("words",),
        stage="transcribe",
        progress_share=60,
        priority="new",
        is_slow=True,
    ),
    Step(
        name="split_sentences",
        service="speech",
        function="keyclip_speech.steps:split_sentences",
        scope="video",
        fan_out=fan_outs.VIDEOS_WITH_SOUND,
        when=lambda options: options.transcribe,
        reads=("video", "words"),
        models=("text_embedder",),
        writes=("speech",),
        stage="transcribe",
    ),
    Step(
        name="match",
        service="speech",
        function="keyclip_speech.match_step:match",
        when=lambda options: options.query,
        reads=("video", "features", "speech"),
        options=("query",),
        models=("text_encoder", "text_embedder"),
        writes=("matches",),
        stage="match",
    ),
    Step(
        name="select",
        service="classifier",
        function="keyclip_classifier.steps:select",
        reads=("source", "features", "speech", "matches", "corrections"),
        options=(
            "preset",
            "duration",
            "max_clips",
            "min_clip",
            "max_clip",
            "query",
            "clips",
            "transcribe",
            "language",
            "order",
        ),
        models=("scorer",),
        writes=("summary",),
        stage="classify",
        is_timed=False,  # It times the paper's two stages itself.
        priority="new",
    ),
    Step(
        name="decode_keyframes",
        service="classifier",
        function="keyclip_classifier.steps:decode_pictures",
        scope="item",
        fan_out=fan_outs.KEYFRAMES,
        batch_size=200,
        reads=("video_file", "video"),
        writes=("picture",),
        stage="drop",
        progress_share=3,
    ),
    Step(
        name="publish_keyframes",
        service="classifier",
        function="keyclip_classifier.steps:publish_keyframes",
        reads=("summary", "picture"),
        writes_results=True,
        stage="drop",
    ),
    Step(
        name="caption",
        service="captioner",
        function="keyclip_captioner.steps:caption",
        scope="item",
        fan_out=fan_outs.KEYFRAMES_TO_CAPTION,
        batch_size=CAPTION_BATCH,
        when=lambda options: options.captions,
        reads=("picture",),
        options=("beam_width", "compare_greedy"),
        models=("captioner",),
        writes=("caption",),
        stage="caption",
        progress_share=15,
        is_slow=True,
    ),
    Step(
        name="add_captions",
        service="classifier",
        function="keyclip_classifier.steps:add_captions",
        when=lambda options: options.captions,
        reads=("summary", "caption"),
        options=("compare_greedy",),
        writes=("summary",),
        stage="caption",
        is_timed=False,
    ),
    Step(
        name="render",
        service="renderer",
        function="keyclip_renderer.steps:render",
        when=lambda options: options.reel,
        reads=("video_file", "video", "speech", "summary"),
        writes_results=True,
        stage="render",
        progress_share=30,
        priority="new",
        is_slow=True,
    ),
    Step(
        name="publish",
        service="renderer",
        function="keyclip_renderer.steps:publish",
        reads=("job_name", "source", "video_file", "video", "speech", "summary", "timings"),
        options=("reel", "export", "media_root"),
        writes=("summary",),
        writes_results=True,
        stage="publish",
        is_timed=False,
    ),
)
STEPS_BY_NAME = {step.name: step for step in STEPS}


def steps_of(options: Options, last_step: str = "publish") -> list[Step]:
    """Those that a job with these options runs."""
    return [step for step in STEPS[: position(last_step) + 1] if step.when(options)]


def position(step_name: str | None) -> int:
    """-1 before the first step."""
    return next((index for index, step in enumerate(STEPS) if step.name == step_name), -1)
