"""Keeps of a model's caption only what the picture supports."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from keyclip.schemas.picture import UNCLEAR_CAPTION
from keyclip.schemas.topics import Term
from keyclip_captioner.caption_agreement import Witnesses, things_named
from keyclip_captioner.caption_phrases import Phrase, as_sentence, join_phrases, split_phrases
from keyclip_captioner.picture_evidence import Evidence

_PERSON = re.compile(
    r"\b(?:persons?|people|hands?|m[ae]n|wom[ae]n|boys?|girls?|child|children|kids?|couple|crowd|individuals?|pedestrians?"
    r"|drivers?|players?|someone)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class CheckTuning:
    """Gains and margins are in the image-text model's logits.

    A phrase's gain is how much better the caption fits with it. A caption's margin is how much better it fits than the
    best term of the visual vocabulary. A true sentence says more than any one term, and so as a rule fits better.

    Attributes:
        least_gain: Of a phrase that is kept.
        least_person_gain: Of one that brings in a person, which is what the captioner invents most.
        least_quote_gain: Of one that quotes text. The model rewards even a few right letters.
        least_verb_gain: Of a bare verb, and of the phrase that completes it. The model hardly tells verbs apart.
        least_person_confidence: The detector's, for a person to be named. A lone hand gets little more.
        least_margin: Below it, a caption is cut down to its subject, or gives way to a term.
        least_subject_margin: Of the subject alone, if it is no person. The model hardly responds to a bare "a man".
        undetected_person_margin: From it, a subject who is too small for the detector is believed.
        least_term_logit: Of a term that stands for a caption, unless the detector saw it.
        least_activity_logit: Of an activity that stands for a caption.
        least_object_confidence: The detector's, for that.
        least_lead: A term that is this far ahead of all others can stand for a caption too.
        least_leading_logit: Unless it is below this.
        close_terms_margin: Terms that are this close to the best are said to fit the picture.
        least_fitting_logit: Unless they are below this.
        most_ranks: A term that a caption names must be among this many of the best to be passed on.
    """

    least_gain: float = 0.5
    least_person_gain: float = 2
    least_quote_gain: float = 4
    least_verb_gain: float = -0.3
    least_person_confidence: float = 0.05
    least_margin: float = -1.5
    least_subject_margin: float = -5
    undetected_person_margin: float = 1
    least_term_logit: float = -2
    least_activity_logit: float = -3.3
    least_object_confidence: float = 0.7
    least_lead: float = 1.5
    least_leading_logit: float = -6
    close_terms_margin: float = -2
    least_fitting_logit: float = -4.5
    most_ranks: int = 40


TUNING = CheckTuning()


@dataclass(frozen=True)
class Candidate:
    """A caption without the phrases that the picture does not support."""

    phrases: list[Phrase]
    margin: float
    has_absent_subject: bool
    is_agreed: bool
    """Something else names its subject too."""


def checked_caption(captions: Sequence[str], evidence: Evidence) -> str:
    """From several that the model wrote of one picture. It seldom invents the same thing twice."""
    seen = _surely_detected(evidence)
    return _choose(
        [
            _trim(caption, Witnesses([*captions[:index], *captions[index + 1 :], *seen]), evidence)
            for index, caption in enumerate(captions)
        ],
        evidence,
    )


def _trim(caption: str, witnesses: Witnesses, evidence: Evidence) -> Candidate:
    subject, *rest = split_phrases(caption)
    kept = [subject]
    is_after_gap = False
    for phrase in rest:
        has_verb = any(earlier.role in ("verb", "action") for earlier in kept)
        # After a gap, any phrase but the subject's verb would be read as part of the wrong one.
        can_follow = not is_after_gap or (phrase.role in ("verb", "action") and not has_verb)
        is_after_gap = not (can_follow and witnesses.confirm(phrase) and _is_supported(phrase, kept, evidence))
        if not is_after_gap:
            kept.append(phrase)
        elif has_verb or phrase.role == "action":
            break
    if kept[-1].role == "verb" and _gain(kept[-1:], kept[:-1], evidence) < TUNING.least_verb_gain:
        kept.pop()
    margin = _margin(kept, evidence)
    if _names_person(subject):
        return Candidate(kept, margin, margin < TUNING.undetected_person_margin and not _has_person(evidence), True)
    # Words that are read off the picture make up for a subject as vague as "a sign".
    is_quoted = '"' in join_phrases(kept)
    return Candidate(
        kept,
        margin,
        not is_quoted and _margin([subject], evidence) < TUNING.least_subject_margin,
        witnesses.confirm(subject),
    )


def _choose(candidates: Sequence[Candidate], evidence: Evidence) -> str:
    """The best, or where none is supported, as much as can be said for sure."""
    ranked = sorted((each for each in candidates if not each.has_absent_subject), key=lambda each: -each.margin)
    ranked = [each for each in ranked if each.is_agreed] or ranked
    if ranked and ranked[0].margin >= TUNING.least_margin:
        return as_sentence(ranked[0].phrases)
    (term, logit), (_, next_logit) = islice(evidence.term_logits.items(), 2)
    stands_out = logit >= TUNING.least_leading_logit and logit - next_logit >= TUNING.least_lead
    subject = next((each.phrases[0] for each in ranked if _can_stand_alone(each.phrases[0], evidence)), None)
    if term.kind == "activity" and (stands_out or logit >= TUNING.least_activity_logit):
        return _with_activity(subject, term)
    if subject and logit < TUNING.least_term_logit:
        return as_sentence([subject])
    return _from_detections(evidence, stands_out=stands_out)


def _can_stand_alone(subject: Phrase, evidence: Evidence) -> bool:
    if _names_person(subject):
        return evidence.detected.get("person", 0) >= TUNING.least_object_confidence
    return bool(things_named(subject.text))  # "A view" says nothing.


def _with_activity(subject: Phrase | None, activity: Term) -> str:
    if not subject or not _names_person(subject):
        return f"A scene of {activity.phrase}."
    first = activity.phrase.partition(" ")[0]
    link = "" if first.endswith("ing") else "at " if first in ("a", "an") else "doing "
    return as_sentence([subject, Phrase(f" {link}{activity.phrase}", "action")])


def fitting_terms(caption: str, evidence: Evidence) -> list[Term]:
    """The vocabulary's terms that fit the picture best, and those that the caption names and that fit it well."""
    ranked = list(islice(evidence.term_logits.items(), TUNING.most_ranks))
    least_logit = max(ranked[0][1] + TUNING.close_terms_margin, TUNING.least_fitting_logit)
    return [term for term, logit in ranked if logit >= least_logit or term.is_named_in(caption)]


def _is_supported(phrase: Phrase, kept: Sequence[Phrase], evidence: Evidence) -> bool:
    if phrase.role in ("aside", "verb"):
        return phrase.role == "verb"  # It is judged with what follows it.
    gain = _gain([phrase], kept, evidence)
    if '"' in phrase.text:
        return gain >= TUNING.least_quote_gain
    if _names_person(phrase):
        return gain >= TUNING.least_person_gain and _has_person(evidence)
    if kept[-1].role == "verb":
        return gain >= TUNING.least_verb_gain and _gain([kept[-1], phrase], kept[:-1], evidence) >= TUNING.least_gain
    return gain >= TUNING.least_gain


def _from_detections(evidence: Evidence, *, stands_out: bool) -> str:
    """`stands_out` says that the best term is far ahead of the next."""
    seen = _surely_detected(evidence)
    for term in islice(evidence.term_logits, 1) if stands_out else fitting_terms("", evidence):
        is_sure = stands_out or evidence.term_logits[term] >= TUNING.least_term_logit or term.keyword in seen
        if term.kind != "activity" and is_sure:
            return as_sentence([Phrase(f"A view {term.phrase}" if term.kind == "place" else term.phrase, "subject")])
    return "A person." if "person" in seen else UNCLEAR_CAPTION


def _surely_detected(evidence: Evidence) -> list[str]:
    return [name for name, confidence in evidence.detected.items() if confidence >= TUNING.least_object_confidence]


def _gain(added: Sequence[Phrase], kept: Sequence[Phrase], evidence: Evidence) -> float:
    return evidence.logit(join_phrases([*kept, *added])) - evidence.logit(join_phrases(kept))


def _margin(phrases: Sequence[Phrase], evidence: Evidence) -> float:
    return evidence.logit(join_phrases(phrases)) - next(iter(evidence.term_logits.values()))


def _names_person(phrase: Phrase) -> bool:
    return bool(_PERSON.search(phrase.text))


def _has_person(evidence: Evidence) -> bool:
    return evidence.detected.get("person", 0) >= TUNING.least_person_confidence
