"""Says in a few words why a clip was chosen. It names only what the scorer read."""

from dataclasses import dataclass

from keyclip.media.video_info import Span
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.time_series import seconds_of


@dataclass(frozen=True)
class ReasonThresholds:
    """What a clip's mean must pass for a reason to be named.

    Attributes:
        most_reasons: For one clip.
        share_of_clip: For a fixed camera, someone in view, a face, people in action, and sound.
        steadiness: With less, the motion is the camera's, and is no reason.
        change: Motion, above the footage's mean.
        probe_score: In deviations above its mean.
        novelty: Above its mean.
        objects: The logarithm of their number, above its mean.
        score: Above the video's mean.
    """

    most_reasons: int = 3
    share_of_clip: float = 0.5
    steadiness: float = 0.6
    change: float = 0.3
    probe_score: float = 0.5
    novelty: float = 0.02
    objects: float = 0.3
    score: float = 1e-3


THRESHOLDS = ReasonThresholds()


def explain_clip(video: ScoredVideo, span: Span) -> str:
    seconds, heuristics = seconds_of(span), video.heuristics

    def above_usual(column: str, by: float) -> bool:
        return column in video.table and bool(video.table[column][seconds].mean() > by)

    loud = video.adjusted and heuristics.has_burst[seconds].any()
    found: dict[str, object]
    if video.adjusted and heuristics.fixed_camera[seconds].mean() > THRESHOLDS.share_of_clip:
        found = {
            "activity in a still scene": heuristics.active[seconds].any(),
            "someone in view": heuristics.occupied[seconds].mean() > THRESHOLDS.share_of_clip,
            "sound": not loud and heuristics.sound[seconds].mean() >= THRESHOLDS.share_of_clip,
        }
    else:
        watchability = video.watchability
        is_steady = watchability.steadiness[seconds].mean() > THRESHOLDS.steadiness
        found = {
            "a face": video.adjusted and watchability.face[seconds].mean() > THRESHOLDS.share_of_clip,
            "people in action": video.adjusted and watchability.action[seconds].mean() > THRESHOLDS.share_of_clip,
            "more motion than elsewhere": is_steady and above_usual("relative_change", THRESHOLDS.change),
            "looks like moments that raters chose": above_usual("appeal_standardised", THRESHOLDS.probe_score),
            "a new view": above_usual("relative_novelty", THRESHOLDS.novelty),
            "more objects than elsewhere": above_usual("relative_objects", THRESHOLDS.objects),
        }
    if reasons := [text for text, holds in {"a loud sound": loud, **found}.items() if holds]:
        return ", ".join(reasons[: THRESHOLDS.most_reasons])
    is_high = video.scores[seconds].mean() > video.mean_score + THRESHOLDS.score
    return "scores above the video's average" if is_high else "the best of what is left"
