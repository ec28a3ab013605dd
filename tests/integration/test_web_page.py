"""The web page, in Chromium, against the real service."""

import json
import re
import shutil
from random import Random

import av
import pytest
from playwright.sync_api import expect
from scipy.io import wavfile

from keyclip.client import Client
from keyclip.options import Options
from keyclip.schemas.label_file_reader import read_labels
from tests.support import synthetic_talks, synthetic_videos
from tests.support.page_driver import (
    JOB_MS,
    PHONE,
    button,
    check_accessible,
    choose,
    click_timeline,
    download,
    open_job,
    recut,
    screen,
    slider,
    start_browser,
    type_time,
    visit,
    wait_for,
)

browser = pytest.fixture(start_browser, scope="module", name="browser")
MARKUP = '=1+1 <img src=x onerror="alert(1)"> & <b>bold</b>'


def spans(job):
    return [(clip["start_s"], clip["end_s"]) for clip in job["result"]["clips"]]


def length_s(path):
    with av.open(str(path)) as container:
        return container.duration / av.time_base


@pytest.fixture(scope="module")
def made(browser, server, tour):
    """A job that was made through the page."""
    with visit(browser, server.url) as page:
        page.goto("/")
        choose(page, {"name": "<b>tour & co.mp4", "mimeType": "video/mp4", "buffer": tour.read_bytes()})
        page.get_by_label("Custom").check()
        page.get_by_label("Amount").fill("15")
        check_accessible(page)
        button(page, "Summarise").click()
        expect(page.get_by_role("progressbar", name="The whole job")).to_be_visible()
        page.reload()
        return open_job(page)


@pytest.fixture
def page(browser, server, made):
    with visit(browser, server.url) as opened:
        opened.goto(f"/#/jobs/{made['id']}")
        open_job(opened)
        yield opened


def test_a_result_shows_its_clips_and_plays(page, made):
    clips = made["result"]["clips"]
    assert made["options"]["duration"] == "15"
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>tour & co.mp4")
    expect(page.get_by_role("region", name="In words").locator("p")).to_have_text([clip["caption"] for clip in clips])
    for card, clip in zip(page.locator(".clip").all(), clips, strict=True):
        expect(card.get_by_role("textbox")).to_have_value(clip["caption"])
        expect(card).to_contain_text(clip["reason"])
        wait_for(card.locator("img"), "it.naturalWidth === 640")
    check_accessible(page)

    button(page, "Play clip 2").click()
    expect(screen(page)).to_have_accessible_name("The reel")
    wait_for(screen(page), f"!it.paused && it.currentTime > {clips[1]['reel_start_s'] + 0.3}")
    assert screen(page).evaluate("it => it.textTracks[0].mode") != "showing"
    screen(page).evaluate("it => { it.textTracks[0].mode = 'showing' }")
    wait_for(screen(page), "it.textTracks[0].activeCues?.length")
    assert screen(page).evaluate("it => it.textTracks[0].activeCues[0].getCueAsHTML().textContent").split() == (
        clips[1]["caption"].split()
    )
    expect(page.locator(".clip").nth(1)).to_have_attribute("aria-current", "true")

    click_timeline(page, 0.5)
    expect(screen(page)).to_have_accessible_name("The original")
    wait_for(screen(page), "Math.abs(it.currentTime - 18) < 0.1 && it.readyState > 1 && it.videoWidth === 640")
    slider(page, "Timeline").press("PageUp")
    wait_for(screen(page), "Math.abs(it.currentTime - 28) < 0.1")
    button(page, "Zoom in").click()
    page.get_by_label("Scroll the timeline").press("Home")
    click_timeline(page, 0.5)
    wait_for(screen(page), "Math.abs(it.currentTime - 6) < 0.1")


def test_every_file_can_be_downloaded(page, made, tmp_path):
    links = page.get_by_role("region", name="Downloads").get_by_role("link")
    offered = {link.get_attribute("href").partition("/files/")[2] for link in links.all()}
    offered |= {link.get_attribute("href").partition("/files/")[2] for link in page.locator(".clip a").all()}
    assert offered - {""} == set(made["result"]["files"]) >= {"report.html", "timeline.otio", "reel.srt"}
    for words, path in ("for the reel", "reel-chapters.txt"), ("for the original", "chapters.txt"):
        expect(page.get_by_role("link", name=f"Chapter list {words}")).to_have_attribute(
            "href", re.compile(f"/{path}$")
        )
    reel = download(page, page.get_by_role("link", name="Download reel"), tmp_path)
    assert reel.name.endswith("tour & co-reel.mp4")
    assert length_s(reel) == pytest.approx(sum(end - start for start, end in spans(made)), abs=0.3)


def test_edits_survive_a_reload_and_reach_the_labels_and_the_new_reel(page, made, tmp_path):
    clips = [{"start_s": start_s, "end_s": start_s + 2, "caption": "A view."} for start_s in (2, 14, 26)]
    job_id = page.request.post(f"/v1/jobs/{made['id']}/recut", data={"clips": clips}).json()["id"]
    page.goto(f"/#/jobs/{job_id}")
    expect(page.get_by_label("Caption of clip 2")).to_have_value("A view.", timeout=JOB_MS)
    page.get_by_label("Caption of clip 2").fill(MARKUP)
    button(page, "Drop clip 3").click()
    button(page, "Trim clip 1").click()
    type_time(page, "End", "99")
    expect(page.get_by_role("alert").filter(has_text="The end must be from")).to_contain_text("to 0:36.0")
    type_time(page, "Start", "0,5")
    type_time(page, "End", "0:03")
    slider(page, "End of the clip").press("ArrowRight")
    slider(page, "Start of the clip").drag_to(page.locator(".viewer"), target_position={"x": 5, "y": 50})
    click_timeline(page, 1 - 1e-3)
    page.get_by_role("button", name="Add a clip at").click()
    button(page, "Move clip 3 earlier").click()
    button(page, "Discard").click()
    expect(page.locator(".clip")).to_have_count(3)
    button(page, "Undo").click()

    page.reload()
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    expect(page.get_by_label("Caption of clip 3")).to_have_value(MARKUP)
    check_accessible(page)
    labels = download(page, page.get_by_role("link", name="Training labels"), tmp_path)
    assert labels.name.endswith("tour & co.csv")
    assert [(label.start_s, label.end_s) for label in read_labels(labels)] == [(0, 3.1), (14, 16), (31, 36)]
    assert re.fullmatch(r"start,end[\d.,\n]+", labels.read_text())

    edited = recut(page, "Re-cut")
    assert spans(edited) == [(0, 3.1), (31, 36), (14, 16)]
    expect(page.get_by_role("region", name="In words")).to_contain_text(MARKUP)
    wait_for(screen(page), "Math.abs(it.duration - 10.1) < 0.3")

    # A corrected caption outlasts a later trim that moves the keyframe.
    button(page, "Drop clip 1").click()
    button(page, "Drop clip 1").click()
    button(page, "Trim clip 1").click()
    type_time(page, "Start", "4")
    type_time(page, "End", "6")
    assert recut(page, "Re-cut")["result"]["clips"][0]["caption"] == MARKUP
    page.goto(f"/#/jobs/{job_id}")
    expect(page.get_by_label("Caption of clip 2")).to_have_value("A view.")
    expect(page.get_by_role("region", name="Your edits")).to_be_hidden()


def cut_by_hand(page, made, *clips):
    given = [{"start_s": start_s, "end_s": end_s} for start_s, end_s in clips]
    job_id = page.request.post(f"/v1/jobs/{made['id']}/recut", data={"clips": given}).json()["id"]
    page.goto(f"/#/jobs/{job_id}")
    expect(page.get_by_role("link", name="Previous cut")).to_be_visible()
    return open_job(page)


def own_captions(job):
    return [clip["caption"] if clip["own_caption"] else None for clip in job["result"]["clips"]]


def test_a_corrected_caption_lasts_until_it_is_taken_back(page, made):
    first, second, *others = made["result"]["clips"]
    page.get_by_label("Caption of clip 1").fill("Our temple.")
    page.get_by_label("Caption of clip 2").fill("Grace.")
    recut(page, "Re-cut")
    page.get_by_label("Custom").check()
    page.get_by_label("Amount").fill("15")
    assert own_captions(recut(page, "Choose clips again")) == ["Our temple.", "Grace.", *[None] * len(others)]
    button(page, "Drop clip 1").click()
    assert own_captions(recut(page, "Re-cut")) == ["Grace.", *[None] * len(others)]

    button(page, "Use Keyclip's words for clip 1").click()
    expect(page.get_by_label("Caption of clip 1")).to_have_value("")
    check_accessible(page)
    assert recut(page, "Re-cut")["result"]["clips"][0]["caption"] == second["caption"]
    page.get_by_label("Custom").check()
    page.get_by_label("Amount").fill("15")
    assert own_captions(recut(page, "Choose clips again")) == ["Our temple.", None, *[None] * len(others)]
    page.get_by_label("Caption of clip 1").fill("")
    assert recut(page, "Re-cut")["result"]["clips"][0]["caption"] == first["caption"]


def test_a_long_chain_of_edits_and_recuts_gives_the_clips_that_were_shown(page, made):
    random, clips = Random(0), [(start_s, start_s + 1) for start_s in range(0, 36, 6)]
    cut_by_hand(page, made, *clips)
    for _ in range(3):
        button(page, "Drop clip 2").click()
        del clips[1]
        for number in 1, *(random.randrange(1, len(clips)) for _ in range(3)):  # The first passes the dropped one.
            button(page, f"Move clip {number} later").click()
            clips.insert(number, clips.pop(number - 1))
        button(page, "Drop clip 1").click()
        button(page, "Undo").click()
        button(page, "Trim clip 2").click()
        clips[1] = clips[1][0], clips[1][1] + 0.5
        type_time(page, "End", str(clips[1][1]))
        assert spans(recut(page, "Re-cut")) == clips
    check_accessible(page)


def test_a_download_after_edits_has_them_in_it(page, made, tmp_path):
    def offered(name):
        return page.locator("a, button").filter(has_text=re.compile(name))

    cut_by_hand(page, made, (2, 4), (14, 17), (26, 30))
    button(page, "Drop clip 3").click()
    expect(page.get_by_role("button", name="Copy text")).to_be_hidden()
    check_accessible(page)
    summary = json.loads(download(page, offered("Clips and scores"), tmp_path).read_text())
    assert spans({"result": summary}) == [(2, 4), (14, 17)]
    button(page, "Drop clip 1").click()
    assert length_s(download(page, offered("Download reel"), tmp_path)) == pytest.approx(3, abs=0.3)


def test_start_and_end_can_be_typed_in_either_order(page, made):
    cut_by_hand(page, made, (22.5, 26), (14, 16))
    for number, typed in ((1, {"Start": "32", "End": "36"}), (2, {"End": "5", "Start": "1"})):
        button(page, f"Trim clip {number}").click()
        for edge, text in typed.items():
            type_time(page, edge, text)
    assert spans(recut(page, "Re-cut")) == [(32, 36), (1, 5)]

    # Nothing is cut while a field shows a time that its clip does not have.
    button(page, "Trim clip 2").click()
    type_time(page, "Start", "99")
    type_time(page, "End", "8")
    button(page, "Re-cut").click()
    expect(page.get_by_role("textbox", name="Start", exact=True)).to_be_focused()
    type_time(page, "Start", "6")
    assert spans(recut(page, "Re-cut")) == [(32, 36), (6, 8)]


def test_another_length_makes_another_cut(page):
    page.get_by_label("Amount").fill("5")
    assert len(spans(recut(page, "Choose clips again"))) == 1


def test_a_dropped_file_that_is_no_video_shows_the_apis_message(browser, server):
    with visit(browser, server.url, refused=[404]) as page:
        page.goto("/")
        dragged = page.evaluate_handle(
            "() => { const it = new DataTransfer(); it.items.add(new File(['notes'], 'notes.mp4')); return it; }"
        )
        page.get_by_text("Drop videos here").dispatch_event("drop", {"dataTransfer": dragged})
        button(page, "Summarise").click()
        expect(page.get_by_role("heading", name="This could not be summarised")).to_be_visible()
        link = page.url
        job = page.request.get(f"/v1/jobs/{link.rpartition('/')[2]}").json()
        expect(page.get_by_role("alert")).to_have_text(job["error"]["detail"])
        expect(button(page, "Try again")).to_be_hidden()
        button(page, "Delete notes.mp4").click()
        check_accessible(page)
        button(page, "Delete").click()
        expect(page.get_by_text("Drop videos here")).to_be_visible()
        page.goto(link)
        expect(page.get_by_role("heading", name="This summary is not here")).to_be_visible()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_a_sound_only_talk_is_transcribed_and_searched(browser, server, tmp_path):
    samples, _ = synthetic_talks.talk(
        {topic: synthetic_talks.TOPICS[topic] for topic in ("volcanoes", "football")}, fillers_each=1
    )
    with av.open(str(talk := tmp_path / "talk.mp4"), "w") as container:
        container.mux(synthetic_videos.encode_sound(container, samples))
    with visit(browser, server.url) as page:
        page.goto("/")
        choose(page, talk)
        expect(page.get_by_role("radio", name="If it is mostly speech")).to_be_checked()
        page.get_by_role("radio", name="Never").check()
        button(page, "Summarise").click()
        button(page, "Transcribe it").click()
        clips = open_job(page)["result"]["clips"]
        expect(page.locator(".clip blockquote")).to_have_text([clip["speech"] for clip in clips])
        button(page, "Play clip 1").click()
        wait_for(screen(page), "it.currentTime > 0.5")
        expect(page.locator(".spoken")).to_contain_text(clips[0]["speech"][:10])
        check_accessible(page)

        page.get_by_label("Caption of clip 1").fill("My title.")
        expect(page.get_by_text("Its subtitles stay what is said")).to_be_visible()
        assert own_captions(recut(page, "Re-cut"))[0] == "My title."

        page.get_by_label("Look for something").fill("a football match")
        recut(page, "Choose clips again")
        expect(page.locator(".clip blockquote").first).to_contain_text(re.compile("football|match|goal"))
        page.get_by_label("Look for something").fill("knitting a woollen scarf")
        assert recut(page, "Choose clips again")["result"]["clips"] == []
        expect(page.get_by_text("Nothing matches the query")).to_be_visible()
        check_accessible(page)


def test_a_trim_keeps_the_models_caption_and_cuts_can_be_told_apart(page, made):
    first = cut_by_hand(page, made, (8, 11))
    button(page, "Trim clip 1").click()
    type_time(page, "End", "23.96")  # Most of it is now of another scene.
    expect(page.locator(".clip h3")).to_contain_text("0:08.0 \N{EN DASH} 0:24.0 16 s")
    second = recut(page, "Re-cut")
    page.get_by_role("button", name="Add a clip at").click()
    third = recut(page, "Re-cut")
    kept = [(clip["caption"], clip["own_caption"]) for job in (second, third) for clip in job["result"]["clips"][:1]]
    assert kept == [(first["result"]["clips"][0]["caption"], False)] * 2

    page.request.delete(f"/v1/jobs/{second['id']}")
    page.reload()
    expect(page.locator(".job-header")).to_contain_text(re.compile(r"Cut \d+ · 2 clips"))
    expect(page.get_by_role("link", name="Previous cut")).to_be_hidden()


def test_undo_lasts_through_a_reload_and_leaves_another_tabs_edit(page, made):
    cut_by_hand(page, made, (2, 4), (14, 16), (26, 28))
    button(page, "Drop clip 2").click()
    button(page, "Move clip 1 later").click()
    expect(page.locator(".clip:not(.dropped) h3").first).to_contain_text("0:26.0")
    (other := page.context.new_page()).goto(page.url)
    other.get_by_label("Caption of clip 1").fill("From the other tab.")
    expect(page.get_by_label("Caption of clip 1")).to_have_value("From the other tab.")
    page.reload()
    for _ in range(2):
        button(page, "Undo").click()
    expect(page.locator(".clip:not(.dropped)")).to_have_count(3)
    expect(page.get_by_label("Caption of clip 3")).to_have_value("From the other tab.")

    # The user does not wait for the new cut, and the library still learns that it has the edits.
    with page.expect_response("**/recut"):
        button(page, "Re-cut").click()
    page.goto("/#/")
    page.locator(".card", has_text="tour & co").locator("summary").click()
    expect(page.locator(".card", has_text="tour & co").locator(".badge.edited")).to_have_count(0, timeout=JOB_MS)


def test_a_failed_load_is_not_taken_for_an_unplayable_video(browser, server, made):
    with visit(browser, server.url, refused=[503]) as page:
        page.route(re.compile(r"reel\.mp4|/videos/0$"), lambda route: route.fulfill(status=503))
        page.goto(f"/#/jobs/{made['id']}")
        expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
        expect(page.get_by_text("This browser cannot play")).to_be_hidden()
        check_accessible(page)
        page.unroute_all()
        button(page, "Load it again").click()
        wait_for(screen(page), "it.videoWidth > 0")
        click_timeline(page, 0.5)
        wait_for(screen(page), "Math.abs(it.currentTime - 18) < 0.1 && it.readyState > 1")


def test_space_plays_and_the_timeline_can_be_panned_meanwhile(page):
    click_timeline(page, 0.05)
    button(page, "Zoom in").click()
    slider(page, "Timeline").focus()
    scrolled_px = page.evaluate("scrollY")
    page.keyboard.press("Space")
    wait_for(screen(page), f"!it.paused && scrollY === {scrolled_px}")
    page.get_by_label("Scroll the timeline").press("End")
    wait_for(screen(page), f"it.currentTime > {screen(page).evaluate('it => it.currentTime') + 0.5}")
    expect(page.get_by_label("Scroll the timeline")).to_have_value("24")


def test_a_search_plays_its_hits_and_gathers_them_into_a_reel(page):
    page.goto("/#/")
    page.get_by_label("Find a moment in your videos").fill("an orange flower")
    page.keyboard.press("Enter")
    hit = page.get_by_role("list", name="Moments").get_by_role("listitem").filter(has_text="tour & co").first
    expect(hit).to_be_visible(timeout=JOB_MS)
    wait_for(hit.locator("img"), "it.naturalWidth > 0")
    check_accessible(page)
    hit.get_by_role("link").click()
    wait_for(screen(page), "it.src.endsWith('/videos/0') && !it.paused && it.currentTime > 23")
    page.go_back()
    hit.get_by_label("Add to a reel").check()
    button(page, "Make a reel of 1 moment").click()
    assert [start_s > 22 for start_s, _ in spans(open_job(page))] == [True]


def test_a_reel_gets_its_shape_and_music_and_fits_a_small_phone(page, made, tmp_path):
    wavfile.write(song := tmp_path / "song.wav", synthetic_videos.RATE_HZ, synthetic_videos.drums(4, 120))
    page.get_by_label("Amount").fill("5")
    page.get_by_text("Shape, subtitles and music").click()
    page.get_by_label("Vertical").check()
    page.get_by_label("Add music").set_input_files(song)
    options = recut(page, "Choose clips again")["options"]
    assert (options["aspect"], options["music"], options["duration"]) == ("9:16", "song.wav", "5")
    page.set_viewport_size({"width": 320, "height": 640})
    wait_for(screen(page), "it.videoHeight > it.videoWidth && it.clientHeight > 400")
    assert min(own.bounding_box()["height"] for own in page.locator(".button:visible").all()) >= 44
    check_accessible(page)
    page.get_by_label("As filmed").check()
    assert recut(page, "Choose clips again")["options"].items() >= {"aspect": None, "music": "song.wav"}.items()


def test_a_talk_has_its_transcript_beside_the_player(browser, server, tmp_path):
    said = ["Lava rises through the rock.", "The vulcan erupts at night.", "Ash covers the village.", "Then it cools."]
    cues = (f"00:0{1 + 2 * number}.000 --> 00:0{2 + 2 * number}.500\n{text}" for number, text in enumerate(said))
    (words := tmp_path / "talk.vtt").write_text("WEBVTT\n\n" + "\n\n".join(cues))
    video = synthetic_videos.write_video(tmp_path / "talk.mp4", lambda t: synthetic_videos.flat(90), 10)
    with visit(browser, server.url) as page, Client(server.url) as client:
        job = client.summarize(video, Options(captions=False, transcript=words, clips=[{"start_s": 0, "end_s": 2.8}]))
        page.goto(f"/#/jobs/{job.id}")
        page.get_by_role("button", name="Ash covers the village.").click()
        wait_for(screen(page), "it.src.endsWith('/videos/0') && it.currentTime > 5")
        for at in ("0:03", "0:05"):
            page.get_by_label(f"Tick the sentence at {at}").check()
        button(page, "Make a clip of the ticked ones").click()
        button(page, "Correct the sentence at 0:03").click()
        page.get_by_label("What is really said").fill("The volcano erupts at night.")
        check_accessible(page)
        button(page, "Save").click()
        clips = recut(page, "Re-cut with 1 correction")["result"]["clips"]
        assert [clip["speech"] for clip in clips] == [said[0], f"The volcano erupts at night. {said[2]}"]


def test_a_cameras_zones_are_drawn_on_a_frame_and_its_events_have_clock_times(browser, server, tmp_path):
    def picture(t):
        pixels = synthetic_videos.texture(2, low=60, high=140).copy()
        for start_s, left in ((6, 20), (18, 220)):
            if start_s <= t < start_s + 3:
                pixels[60:130, (at := left + round(8 * (t - start_s))) : at + 45] = 250
        return pixels

    video = synthetic_videos.write_video(tmp_path / "gate_20260314_153000.mp4", picture, 28)
    with visit(browser, server.url) as page, Client(server.url) as client:
        page.goto(f"/#/jobs/{client.summarize(video, Options(captions=False, preset='events')).id}")
        expect(page.locator(".clip time")).to_have_text([re.compile(f"2026-03-14 15:30:{tens}") for tens in "01"])
        frame = page.locator(".zones")
        frame.scroll_into_view_if_needed()
        wait_for(frame.locator("img"), "it.complete && it.naturalWidth > 0")
        width, height = (frame.bounding_box()[side] for side in ("width", "height"))
        corners = {"x": 0.98 * width, "y": 0.9 * height}, {"x": 0.5 * width, "y": 0.1 * height}
        frame.drag_to(frame, source_position=corners[0], target_position=corners[1])
        check_accessible(page)
        job = recut(page, "Choose clips again")
        assert list(map(float, job["options"]["zone"][0].split(","))) == pytest.approx([0.5, 0.1, 0.98, 0.9], abs=0.01)
        assert [start_s > 12 for start_s, _ in spans(job)] == [True]
        page.get_by_label("People").check()
        assert recut(page, "Choose clips again")["options"]["only"] == ["person"]


def test_a_combined_job_goes_on_without_its_bad_file_and_tells_files_of_one_name_apart(browser, server, tmp_path):
    videos = [synthetic_videos.write_video(tmp_path / f"{s}.mp4", synthetic_videos.panning, s) for s in (3, 24)]
    short, long = ({"name": "clip.mp4", "mimeType": "video/mp4", "buffer": video.read_bytes()} for video in videos)
    with visit(browser, server.url) as page:
        page.goto("/")
        choose(page, short, short | {"name": "empty.mp4", "buffer": b""}, long)
        page.get_by_role("combobox", name="Captions").select_option("No captions")
        button(page, "Summarise").click()
        assert [video["duration_s"] for video in open_job(page)["result"]["videos"]] == [3, 24]
        expect(page.get_by_text("Left out empty.mp4: ")).to_be_visible()
        assert download(page, page.get_by_role("link", name="Download reel"), tmp_path).name == "combined-reel.mp4"
        expect(page.locator(".clip").last).to_contain_text("clip.mp4 (video 2)")
        page.get_by_label("Video on the timeline").select_option("1")
        expect(page.locator(".position")).to_contain_text("/ 0:24")
        expect(page.get_by_label("Scroll the timeline")).to_be_hidden()
