"""A video's title, description and keywords say only what was seen."""

from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.picture import Caption, Picture
from keyclip.schemas.summary import Clip, Keyframe, SummarisedVideo, Summary
from keyclip.schemas.topics import Term, Topic, VideoTopics
from keyclip_classifier.descriptions.describe_step import describe

SAILING, ROWING = (Term(kind="activity", phrase=phrase) for phrase in ("sailing", "rowing"))
LAKE = Term(kind="place", phrase="at a lake")
BOAT, SWANS, ROPE = (Term(kind="thing", phrase=phrase) for phrase in ("a boat", "swans", "a rope"))
TOPICS = [(SAILING, 0.3, 0), (BOAT, 0.2, -1), (LAKE, 0.1, -1), (ROWING, 0.1, 0), (SWANS, 0.05, -4)]
CAPTION = Caption(text="A man is pulling a rope.", beam_width=1, terms=[SAILING, SWANS, ROPE])


def described(topics, caption=None, shown=None, text_frames=(), shots=1):
    keyframe = Keyframe(time_s=1, path="")
    clip = Clip(start_s=0, end_s=5, score=1, reason="", keyframe=keyframe, caption=shown or (caption and caption.text))
    summary = Summary(videos=[SummarisedVideo(name="a", duration_s=480, width=2, height=2, scores=[])], clips=[clip])
    listed = [Topic(term=term, share=share, peak_logit=logit) for term, share, logit in topics]
    found = VideoTopics(topics=listed, shots=shots, is_fixed_camera=True)
    (video,) = describe(summary, {0: found}, {Picture(0, 1000): caption} if caption else {}, {0: text_frames}).videos
    return video.title, video.description, video.keywords


def test_without_captions_doubtful_topics_and_a_lesser_activity_are_left_out():
    assert described(TOPICS) == (
        "Sailing at a lake",
        "An 8-minute video of sailing, set at a lake. It shows a boat.",
        ["sailing", "boat", "lake"],
    )


def test_a_keyframe_confirms_a_doubtful_topic_and_its_caption_gives_a_scene():
    _, description, keywords = described(TOPICS, CAPTION)
    assert description.endswith(". It shows a boat, swans and a rope. In one scene, a man is pulling a rope.")
    assert keywords == ["sailing", "boat", "lake", "swans", "rope"]


def test_a_caption_that_the_user_replaced_is_not_used():
    assert described(TOPICS, CAPTION, shown="Uncle Tom.") == described(TOPICS)


def test_little_is_said_of_little():
    assert described([(SWANS, 0.05, -4)]) == ("", "An 8-minute video. Nothing in its pictures was recognised.", [])
    assert described([(BOAT, 0.9, 0)])[1] == "An 8-minute video of a boat. It is one shot, from a fixed camera."
    assert described([], shots=0) == ("", "", [])


def test_there_are_at_most_ten_keywords():
    many = [(Term(kind="thing", phrase=f"a thing{number}"), 0.05, 0) for number in range(15)]
    assert described(many)[2] == [f"thing{number}" for number in range(10)]


def test_only_a_title_card_near_the_start_gives_the_title():
    def title(kind, start_s, text):
        card = TextFrame(kind=kind, start_s=start_s, end_s=start_s + 3, time_ms=0, heading="Our summer", text=text)
        return described(TOPICS, text_frames=[card])[0]

    assert title("title_card", 2, "Our summer\non the water") == "Our summer on the water"
    assert title("title_card", 2, "Our summer\n" + "and much small print " * 9) == "Our summer"
    assert title("title_card", 400, "The end") == title("slide", 2, "Agenda") == "Sailing at a lake"
