"""Says in a few words why a clip was chosen. It names only what the scorer read."""

from keyclip.video.info import Span
from keyclip_classifier.keyframes import clip_seconds
from keyclip_classifier.scoring import Scored

_MOST_REASONS = 3


def reason(scored: Scored, span: Span) -> str:
    seconds, signals = clip_seconds(span), scored.signals

    def above_usual(column: str, by: float) -> bool:
        return column in scored.table and bool(scored.table[column][seconds].mean() > by)

    fixed = scored.adjusted and signals.fixed_camera[seconds].mean() > 0.5
    loud = scored.adjusted and signals.burst[seconds].max() >= 0.5
    found = {
        "a loud sound": loud,
        "activity in a still scene": fixed and signals.active[seconds].any(),
        "someone in view": fixed and signals.occupied[seconds].mean() > 0.5,
        "sound": fixed and not loud and signals.sounding[seconds].mean() >= 0.5,
        "more motion than elsewhere": not fixed and above_usual("relative_change", 0.3),
        "looks like moments that raters chose": not fixed and above_usual("appeal_standardised", 0.5),
        "a new view": not fixed and above_usual("relative_novelty", 0.02),
        "more objects than elsewhere": not fixed and above_usual("relative_objects", 0.3),
    }
    reasons = [text for text, holds in found.items() if holds][:_MOST_REASONS]
    high = scored.scores[seconds].mean() > scored.scores.mean() + 1e-3
    return ", ".join(reasons) or ("scores above the video's average" if high else "the best of what is left")
