"""Chooses the terms that a video can safely be said to show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from keyclip.schemas.picture import Caption
from keyclip.schemas.topics import Term, Topic


@dataclass(frozen=True)
class TermTuning:
    """Topics come from small pictures of the whole video. Keyframes are few, but were looked at more closely.

    Attributes:
        sure_share: A topic with this share of the video, and `sure_logit`, needs no keyframe to confirm it.
        sure_logit: Its least peak.
        first_topic_logit: Nor does the largest topic, if it has this peak.
        least_confirmed_share: Of a topic that a keyframe confirms, unless a caption names it.
        least_captions: A term that is no topic is named in this many captions, or in all of them.
        least_relative_share: Of any topic, against the largest one's.
        rival_share: Of a second activity or place, against the first's. Lesser ones are mostly its look-alikes.
        most_of_a_kind: Activities, and places.
        most_terms: In all.
    """

    sure_share: float = 0.04
    sure_logit: float = -1.5
    first_topic_logit: float = -2.7
    least_confirmed_share: float = 0.03
    least_captions: int = 2
    least_relative_share: float = 0.08
    rival_share: float = 0.6
    most_of_a_kind: int = 2
    most_terms: int = 10


TUNING = TermTuning()


def choose_terms(topics: Sequence[Topic], captions: Sequence[Caption]) -> dict[Term, float]:
    """Each with its share of the video, the largest first. One that only captions name has none."""
    confirmed = {term for caption in captions for term in caption.terms}
    named = Counter(term for caption in captions for term in caption.terms if term.is_named_in(caption.text))
    chosen: dict[Term, float] = {}
    for topic in topics:
        is_sure = topic.share >= TUNING.sure_share and topic.peak_logit >= TUNING.sure_logit
        is_first = topic is topics[0] and topic.peak_logit >= TUNING.first_topic_logit
        is_large = topic.share >= TUNING.least_relative_share * topics[0].share
        is_confirmed = topic.term in (confirmed if topic.share >= TUNING.least_confirmed_share else named)
        if is_large and (is_sure or is_first or is_confirmed) and _has_room(topic, chosen):
            chosen[topic.term] = topic.share
    for term, count in named.most_common():
        if count >= min(TUNING.least_captions, len(captions)) and all(
            term.keyword != other.keyword for other in chosen
        ):
            chosen[term] = 0
    return dict(list(chosen.items())[: TUNING.most_terms])


def _has_room(topic: Topic, chosen: dict[Term, float]) -> bool:
    rivals = [share for term, share in chosen.items() if term.kind == topic.term.kind]
    if topic.term.kind == "thing" or not rivals:
        return True
    return len(rivals) < TUNING.most_of_a_kind and topic.share >= TUNING.rival_share * rivals[0]
