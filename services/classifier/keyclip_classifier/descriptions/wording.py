"""Puts a video's terms and captions into a title and a few sentences."""

import re
from collections.abc import Mapping, Sequence

from keyclip.schemas.picture import Caption
from keyclip.schemas.topics import Term, TermKind, VideoTopics

# An activity or place with less than this of the largest term's share is a passing scene, and not what the video is of.
_LEADING_SHARE = 0.25
_MOST_THINGS = 4
_MOST_SENTENCES = 3
_HAS_VERB = re.compile(
    r"\b(?:is|are|has|sits|stands|lies|holds|walks|runs|rides|looks|wears|hangs|rests|shows|points)\b"
)


def title_of(terms: Mapping[Term, float], captions: Sequence[Caption]) -> str:
    """Empty if nothing was recognised."""
    if named := [term.phrase for term in (_subject(terms), _place(terms)) if term]:
        return _capitalised(" ".join(named))
    return next((caption.text.removesuffix(".") for caption in _typical_first(captions, terms)), "")


def description_of(
    duration_s: float, topics: VideoTopics, terms: Mapping[Term, float], captions: Sequence[Caption]
) -> str:
    subject, place = _subject(terms), _place(terms)
    opening = _video_of_length(duration_s) + (f" of {subject.phrase}" if subject else "")
    sentences = [opening + (f"{',' if subject else ''} set {place.phrase}." if place else ".")]
    if things := [term.phrase for term in terms if term.kind == "thing" and term != subject][:_MOST_THINGS]:
        sentences.append(f"It {'also ' if subject and subject.kind == 'thing' else ''}shows {_listed(things)}.")
    scenes = list(dict.fromkeys(caption.text for caption in _typical_first(captions, terms)))
    sentences += map(
        _scene_sentence, scenes[: _MOST_SENTENCES - len(sentences)], ("one scene", "another"), strict=False
    )
    if len(sentences) == 1:
        sentences.append(_camera_sentence(topics) if terms else "Nothing in its pictures was recognised.")
    return " ".join(sentences)


def _subject(terms: Mapping[Term, float]) -> Term | None:
    return _leading(terms, "activity") or _leading(terms, "thing")


def _place(terms: Mapping[Term, float]) -> Term | None:
    """None that only repeats the subject, as in "a vehicle stuck in snow, in the snow"."""
    subject, place = _subject(terms), _leading(terms, "place")
    return None if subject and place and set(place.keyword.split()) & set(subject.keyword.split()) else place


def _leading(terms: Mapping[Term, float], kind: TermKind) -> Term | None:
    least_share = _LEADING_SHARE * max(terms.values(), default=0)
    return next((term for term, share in terms.items() if term.kind == kind and share >= least_share), None)


def _typical_first(captions: Sequence[Caption], terms: Mapping[Term, float]) -> list[Caption]:
    """By how much of the video their keyframes stand for, and how much of that they name."""

    def typicality(caption: Caption) -> tuple[float, int]:
        share = sum(terms.get(term, 0) * (1 + term.is_named_in(caption.text)) for term in caption.terms)
        return share, len(caption.text)

    return sorted((caption for caption in captions if caption.is_supported), key=typicality, reverse=True)


def _scene_sentence(caption: str, scene: str) -> str:
    clause = f"{caption[:1].lower()}{caption[1:]}".removeprefix("a scene of ")
    return f"In {scene}, {clause}" if _HAS_VERB.search(caption) else f"{scene.capitalize()} shows {clause}"


def _camera_sentence(topics: VideoTopics) -> str:
    if topics.shots > 1:
        return f"It has {topics.shots:,} shots."
    return f"It is one shot{', from a fixed camera' if topics.is_fixed_camera else ''}."


def _video_of_length(duration_s: float) -> str:
    unit, unit_s = ("second", 1) if duration_s < 90 else ("minute", 60) if duration_s < 120 * 60 else ("hour", 3600)
    count = max(round(duration_s / unit_s), 1)
    return f"{'An' if count in (8, 11, 18) or 80 <= count < 90 else 'A'} {count}-{unit} video"


def _listed(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _capitalised(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}"
