"""The step that fills in each video's title, description and keywords."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.picture import Caption, Picture
from keyclip.schemas.summary import Summary
from keyclip.schemas.topics import VideoTopics
from keyclip.text_cleaning import one_line
from keyclip_classifier.descriptions.term_choice import choose_terms
from keyclip_classifier.descriptions.wording import description_of, title_of

_LATEST_TITLE_CARD_S = 20
_TITLE_LETTERS = range(4, 101)


def describe(
    summary: Summary,
    topics: Mapping[int, VideoTopics],
    captions: Mapping[Picture, Caption],
    text_frames: Mapping[int, list[TextFrame]],
) -> Summary:
    shown = _shown_captions(summary, captions)
    for index, video in enumerate(summary.videos):
        if (own := topics[index]).shots:
            terms = choose_terms(own.topics, shown[index])
            video.title = _title_card(text_frames[index]) or title_of(terms, shown[index])
            video.description = description_of(video.duration_s, own, terms, shown[index])
            video.keywords = list(dict.fromkeys(term.keyword for term in terms))
    return summary


def _shown_captions(summary: Summary, captions: Mapping[Picture, Caption]) -> dict[int, list[Caption]]:
    """By video. One that the user has replaced or removed must not come back in the description."""
    shown = defaultdict(list)
    for clip in summary.clips:
        caption = clip.keyframe and captions.get(Picture(clip.video, clip.keyframe.time_ms))
        if caption and caption.text == clip.caption:
            shown[clip.video].append(caption)
    return shown


def _title_card(text_frames: Sequence[TextFrame]) -> str:
    cards = (frame for frame in text_frames if frame.kind == "title_card" and frame.start_s <= _LATEST_TITLE_CARD_S)
    # A title is often set on two lines, of which the heading is only one.
    titles = (one_line(text) for card in cards for text in (card.text, card.heading))
    return next((title for title in titles if len(title) in _TITLE_LETTERS), "")
