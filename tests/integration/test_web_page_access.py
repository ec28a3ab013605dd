"""The web page on servers with keys: the cookie for video and pictures, uploads, and the list of jobs."""

import random
import re
import time
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from harness.servers import Cluster, wait_until
from keyclip.client import Client
from keyclip.engines.celery.job_store import JobStore
from keyclip.errors import DISK_FULL
from keyclip.options import Options
from keyclip.pipeline import state_machine
from keyclip.schemas.job import now
from keyclip_gateway import media_cookie
from tests.support import synthetic_videos
from tests.support.page_driver import (
    button,
    check_accessible,
    choose,
    click_timeline,
    limit_uploads,
    screen,
    sign_in,
    start_browser,
    visit,
    wait_for,
)
from tests.support.problem_responses import problem

browser = pytest.fixture(start_browser, scope="module", name="browser")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = {"KEYCLIP_API_KEYS": ",".join(f"key-of-{name}" for name in "abcdefg"), "KEYCLIP_MAX_QUEUED_JOBS": "12"}
    with Cluster(tmp_path_factory.mktemp("idle"), settings) as started:
        yield started


@pytest.fixture(scope="module")
def idle_url(cluster):
    """It has no workers, so its jobs stay queued."""
    return cluster.gateway()[0]


@pytest.fixture(scope="module")
def url(cluster, server):
    return cluster.gateway(KEYCLIP_REDIS_URL=server.redis_url, KEYCLIP_DATA_DIR=str(server.data_dir))[0]


@pytest.fixture(scope="module")
def job(url, tmp_path_factory):
    video = synthetic_videos.write_video(tmp_path_factory.mktemp("keys") / "pan.mp4", synthetic_videos.panning, 4)
    with Client(url, "key-of-a") as client:
        return client.summarize(video, Options(captions=False))


def upload(name, size=5):
    return {"name": name, "mimeType": "video/mp4", "buffer": bytes(size)}


def test_the_page_needs_no_key_and_may_load_only_its_own_files(url):
    home = httpx.get(url)
    assert "default-src 'none'" in home.headers["content-security-policy"]
    assert not re.search(r"unsafe|\*|http", home.headers["content-security-policy"])
    script = re.search(r'src="(/assets/[^"]+)"', home.text)[1]
    assert httpx.get(url + script).headers["content-type"].startswith("text/javascript")
    assert problem(httpx.get(f"{url}/assets/missing.js")) == (404, "not_found")
    assert problem(httpx.get(f"{url}/assets/..%2F..%2Fguard.py")) == (404, "not_found")


def test_the_cookie_opens_a_keys_files_on_any_gateway_and_nothing_else(url, idle_url, job):
    def call(token, path, method="GET"):
        return httpx.request(method, url + path, headers={"Cookie": f"{media_cookie.NAME}={token}"})

    assert problem(httpx.post(f"{idle_url}/v1/session")) == (401, "unauthorized")
    opened = httpx.post(f"{idle_url}/v1/session", headers={"X-API-Key": "key-of-a", "Origin": "https://clips.test"})
    assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(opened.headers["set-cookie"].split("; "))
    assert "key-of-a" not in opened.headers["set-cookie"]
    token, path, now_s = opened.cookies[media_cookie.NAME], f"/v1/jobs/{job.id}", int(time.time())

    assert call(token, f"{path}/files/reel.mp4").is_success
    assert call(token, f"{path}/videos/0").is_success
    closed = {
        "/v1/jobs": "GET",
        f"{path}?files/": "GET",
        path: "DELETE",
        f"{path}/recut": "POST",
        "/v1/session": "POST",
    }
    assert {problem(call(token, other, method)) for other, method in closed.items()} == {(401, "unauthorized")}
    expired, prolonged = media_cookie.token("key-of-a", now_s - 1), f"9{token}"
    for bad in (expired, prolonged, media_cookie.token("a withdrawn key", now_s + 60), "key-of-a", ""):
        assert problem(call(bad, f"{path}/videos/0")) == (401, "unauthorized")
    assert problem(call(media_cookie.token("key-of-b", now_s + 60), f"{path}/videos/0")) == (404, "not_found")


def test_a_shared_link_asks_for_the_key_and_then_plays(browser, url, job):
    with visit(browser, url, refused=[401]) as page:
        urls = []
        page.on("request", lambda request: urls.append(request.url))
        page.goto(f"/#/jobs/{job.id}")
        sign_in(page, "a guess")
        expect(page.get_by_role("alert")).to_contain_text("does not accept that key")
        check_accessible(page)
        sign_in(page, " key-of-a ")
        wait_for(screen(page), "it.videoWidth > 0")

        page.context.clear_cookies()
        page.reload()
        wait_for(page.locator(".clip img"), "it.naturalWidth > 0")
        click_timeline(page, 0.5)
        wait_for(screen(page), "it.src.endsWith('/videos/0') && it.readyState > 1")
        assert "key-of-a" not in str([urls, page.context.cookies()])

        with page.expect_navigation():
            button(page, "Sign out").click()
        expect(page.get_by_label("API key")).to_be_visible()
        assert page.context.cookies() == []


def test_uploads_and_jobs_show_progress_and_can_be_canceled(browser, idle_url):
    with visit(browser, idle_url) as page, Client(idle_url, "key-of-b") as client:
        page.goto("/")
        sign_in(page, "key-of-b")
        limit_uploads(page, 50_000)
        choose(page, upload("large.mp4", 3_000_000), upload("small.mp4"))
        page.get_by_label("A summary for each").check()
        page.get_by_role("combobox", name="Captions").select_option("3")
        button(page, "Summarise").click()
        wait_for(page.get_by_role("progressbar", name="Upload of large.mp4"), "it.value > 0 && it.value < 1")
        button(page, "Cancel the upload of large.mp4").click()

        page.get_by_role("link", name="small.mp4").click()
        expect(page.get_by_role("heading", name="Waiting to start")).to_be_visible()
        check_accessible(page)
        button(page, "Cancel").click()
        expect(page.get_by_role("heading", name="Canceled")).to_be_visible()
        assert [(job.name, job.status, job.options.beam_width) for job in client.jobs()] == [
            ("small.mp4", "canceled", 3)
        ]


@pytest.fixture
def client_of(idle_url):
    """Gives a key's client, and frees the queue of its jobs afterwards."""
    with ExitStack() as stack:

        def connect(key):
            client = stack.enter_context(Client(idle_url, key))
            stack.callback(lambda: [client.delete(job.id) for job in client.jobs()])
            return client

        yield connect


def names(client):
    return [job.name for job in client.jobs()]


def test_uploads_stay_with_the_key_that_began_them(browser, idle_url, client_of):
    first, second = client_of("key-of-d"), client_of("key-of-e")
    with visit(browser, idle_url) as page:
        page.goto("/")
        sign_in(page, "key-of-d")
        lift_limit = limit_uploads(page, 50_000)
        choose(page, upload("private 1.mp4", 3_000_000), upload("private 2.mp4"))
        page.get_by_label("A summary for each").check()
        button(page, "Summarise").click()
        choose(page, upload("private 3.mp4"))
        page.once("dialog", lambda dialog: dialog.dismiss())
        with page.expect_event("dialog"):
            button(page, "Sign out").click()
        sign_in(page, "key-of-e")
        expect(page.get_by_role("heading", name="See what matters")).to_be_visible()
        shown = page.locator("main").inner_text()
        lift_limit()
        wait_until(lambda: len(names(first) + names(second)) == 2)
        assert (names(first), names(second)) == (["private 2.mp4", "private 1.mp4"], [])
        assert "private" not in shown + page.locator("main").inner_text()


@pytest.mark.parametrize("remember", [False, True])
def test_signing_out_reaches_every_tab_of_that_key(browser, url, job, remember):
    with visit(browser, url) as page:
        tabs = [page.context.new_page(), page.context.new_page(), page]
        for tab in tabs:
            tab.goto(f"/#/jobs/{job.id}")
            expect(tab.get_by_label("API key")).to_be_visible()
        for tab in tabs:
            tab.get_by_label("Remember it").set_checked(remember)
            sign_in(tab, "key-of-a")
            wait_for(screen(tab), "it.videoWidth > 0")
        watching, away, _ = tabs
        away.goto("/livez")
        with page.expect_navigation():
            button(page, "Sign out").click()
        expect(watching.get_by_label("API key")).to_be_visible()
        away.go_back()
        watching.reload()
        for tab in tabs:
            expect(tab.get_by_label("API key")).to_be_visible()
        assert page.context.cookies() == []


def test_two_keys_in_two_tabs_each_load_their_own_media(browser, url, job, tmp_path):
    def statuses():
        return [page.request.get(f"/v1/jobs/{made.id}/files/reel.mp4").status for made in (job, other_job)]

    with Client(url, "key-of-b") as client:
        other_job = client.summarize(
            synthetic_videos.write_video(tmp_path / "b.mp4", synthetic_videos.panning, 2), Options(captions=False)
        )
    with visit(browser, url) as page:
        other_tab = page.context.new_page()
        for tab, key, made in ((page, "key-of-a", job), (other_tab, "key-of-b", other_job)):
            tab.goto(f"/#/jobs/{made.id}")
            sign_in(tab, key)
            wait_for(screen(tab), "it.videoWidth > 0")
        assert statuses() == [200, 200]
        with other_tab.expect_navigation():
            button(other_tab, "Sign out").click()
        assert statuses() == [200, 404]
        page.reload()
        wait_for(screen(page), "it.videoWidth > 0")


def test_an_upload_canceled_while_it_is_saved_leaves_no_job(browser, cluster, idle_url, client_of):
    client = client_of("key-of-f")
    with visit(browser, idle_url, refused=[503]) as page:
        page.goto("/")
        sign_in(page, "key-of-f")
        lift_limit = limit_uploads(page, 50_000)
        choose(page, upload("regretted.mp4", 1_000_000), upload("wanted.mp4"))
        page.get_by_label("A summary for each").check()
        button(page, "Summarise").click()
        wait_for(page.get_by_role("progressbar", name="Upload of regretted.mp4"), "it.value > 0.1")
        cluster.redis_process.suspend()  # Holds the upload at its last step.
        try:
            lift_limit()
            expect(page.get_by_text("Saving…")).to_be_visible()
            button(page, "Cancel the upload of regretted.mp4").click()
        finally:
            cluster.redis_process.resume()
        expect(page.get_by_role("region", name="Uploads")).to_be_hidden()
        expect(page.get_by_role("region", name="Your videos").locator("a strong")).to_have_text(["wanted.mp4"])
        assert names(client) == ["wanted.mp4"]


def test_a_withdrawal_ends_its_own_keys_job_whichever_arrives_first(idle_url, client_of):
    def call(method, path, key, request_key, **body):
        return httpx.request(
            method, idle_url + path, headers={"X-API-Key": key, "Idempotency-Key": request_key}, **body
        )

    def submit(key, name):
        return call("POST", "/v1/jobs", key, name, files={"file": (name, b"x")})

    own, other = client_of("key-of-f"), client_of("key-of-g")
    assert [submit(key, "early").status_code for key in ("key-of-f", "key-of-g")] == [202, 202]
    assert [call("DELETE", "/v1/submissions", "key-of-f", name).status_code for name in ("early", "late")] == [204, 204]
    assert problem(submit("key-of-f", "late")) == (409, "canceled")
    assert submit("key-of-g", "late").status_code == 202
    assert (names(own), names(other)) == ([], ["late", "early"])


def test_the_listed_order_the_language_and_the_track_reach_the_job(browser, idle_url, client_of):
    client = client_of("key-of-g")
    with visit(browser, idle_url) as page:
        page.goto("/")
        sign_in(page, "key-of-g")
        choose(page, upload("morning.mp4"), upload("evening.mp4", 6))
        button(page, "Move evening.mp4 earlier").click()
        page.get_by_role("radio", name="Always").check()
        expect(page.get_by_label("Sound track")).to_be_hidden()
        page.get_by_text("More choices").click()
        page.get_by_label("Spoken language").select_option(label="Dutch")
        page.get_by_label("Sound track").fill("2")
        check_accessible(page)
        button(page, "Summarise").click()
        expect(page.get_by_text("With Dutch speech · Sound track 2")).to_be_visible()
    [made] = client.jobs()
    assert made.name == "evening.mp4 and 1 more"
    assert (made.options.order, made.options.language, made.options.audio_track) == ("given", "nl", 2)


def test_a_transcript_goes_with_the_video_that_it_is_named_after(browser, idle_url, client_of):
    words = {"name": "evening.en.vtt", "mimeType": "text/vtt", "buffer": b"WEBVTT\n\n00:01.000 --> 00:02.000\nHello.\n"}
    with visit(browser, idle_url) as page:
        page.goto("/")
        sign_in(page, "key-of-g")
        choose(page, words, upload("morning.mp4"), upload("evening.mp4", 6))
        expect(page.get_by_text("The transcript of evening.mp4")).to_be_visible()
        page.get_by_text("More choices").click()
        page.get_by_label("Names and rare words").fill("Verilog")
        button(page, "Summarise").click()
        expect(page.get_by_text("With your transcript")).to_be_visible()
    client = client_of("key-of-g")
    made = next(client.jobs()).options
    assert (made.transcript, made.transcribe, made.vocabulary) == (("", "evening.en.vtt"), None, "Verilog")


def test_a_job_that_waits_says_why(browser, cluster, idle_url, client_of):
    def hold_up(job):
        job.status = "running"
        state_machine.postpone(job, state_machine.open_tasks(job)[0], DISK_FULL.detail, now(), wasted_s=0)

    client_of("key-of-g")
    with visit(browser, idle_url) as page:
        page.goto("/")
        sign_in(page, "key-of-g")
        choose(page, upload("held up.mp4"))
        button(page, "Summarise").click()
        expect(page.get_by_role("heading", name="Waiting to start")).to_be_visible()
        JobStore(cluster.redis).update(page.url.rpartition("/")[2], hold_up)
        expect(page.get_by_role("region", name="Progress")).to_contain_text(DISK_FULL.detail)
        page.get_by_role("link", name="Your videos").click()
        expect(page.get_by_role("link", name="held up.mp4")).to_contain_text(DISK_FULL.detail)


def test_a_refused_upload_can_be_sent_again(browser, idle_url, client_of):
    client_of("key-of-c")
    with visit(browser, idle_url, refused=[429]) as page:
        page.goto("/")
        sign_in(page, "key-of-c")
        choose(page, *(upload(f"take {number}.mp4") for number in range(1, 14)))
        page.get_by_label("A summary for each").check()
        button(page, "Summarise").click()
        expect(button(page, "Send again")).to_be_visible()
        expect(page.get_by_role("alert")).to_contain_text("The server has too much to do.")
        listed = page.get_by_role("region", name="Your videos").locator("a strong")
        expect(listed).to_have_text([f"take {number}.mp4" for number in range(12, 0, -1)])

        button(page, "Delete take 2.mp4").click()
        button(page, "Delete").click()
        expect(listed).to_have_count(11)
        expect(page.get_by_role("heading", name="Your videos")).to_be_focused()
        button(page, "Send again").click()
        expect(listed.first).to_have_text("take 13.mp4")


def test_the_library_scrolls_filters_renames_and_returns_to_its_place(browser, idle_url, client_of, tmp_path):
    client = client_of("key-of-d")
    for number in range(30):
        (video := tmp_path / f"day {number}.mp4").write_bytes(b"x" * (number + 1))
        client.cancel(client.submit(video).id)
    with visit(browser, idle_url) as page:
        page.goto("/")
        sign_in(page, "key-of-d")
        listed = page.get_by_role("region", name="Your videos").locator("a strong")
        expect(listed).to_have_count(24)
        listed.last.scroll_into_view_if_needed()
        expect(listed).to_have_count(30)
        (oldest := page.get_by_role("link", name="day 0.mp4")).scroll_into_view_if_needed()
        oldest.hover()
        scrolled_px = page.evaluate("scrollY")
        oldest.click()
        expect(page.get_by_role("heading", name="Canceled")).to_be_visible()
        page.go_back()
        wait_for(oldest, f"scrollY === {scrolled_px}")
        assert scrolled_px > 500

        button(page, "Rename day 0.mp4").click()
        page.get_by_role("textbox", name="Name").fill("<b>Straße</b> by night")
        page.keyboard.press("Enter")
        expect(button(page, "Rename <b>Straße</b> by night")).to_be_focused()
        page.get_by_label("Filter by name").fill("NIGHT strasse")
        expect(listed).to_have_text(["<b>Straße</b> by night"])
        check_accessible(page)
    assert len(list(client.library())) == 30
    (renamed,) = client.library("night")
    assert client.rename(renamed.cuts[0].id, "").name == "day 0.mp4"
    other = httpx.get(f"{idle_url}/v1/library", headers={"X-API-Key": "key-of-e"})
    assert other.json() == {"videos": [], "next_cursor": None}


def test_the_form_keeps_its_choices_drops_its_query_and_is_not_left_for_a_finished_upload(browser, idle_url, client_of):
    client = client_of("key-of-e")
    with visit(browser, idle_url, timezone_id="Asia/Tokyo") as page:
        page.goto("/")
        sign_in(page, "key-of-e")
        lift_limit = limit_uploads(page, 50_000)
        choose(page, upload("first.mp4", 1_000_000))
        page.get_by_label("1 min").check()
        page.get_by_label("Look for something").fill("a kite")
        button(page, "Summarise").click()
        choose(page, upload("second.mp4"))
        lift_limit()
        page.get_by_role("link", name="first.mp4").click()
        page.get_by_role("link", name="Your videos").click()
        expect(page.get_by_label("1 min")).to_be_checked()
        expect(page.get_by_label("Look for something")).to_have_value("")
    assert [(job.options.query, job.options.time_zone) for job in client.jobs()] == [("a kite", "Asia/Tokyo")]


def test_a_file_that_has_gone_is_named_and_a_server_that_is_back_is_too(browser, idle_url, client_of, tmp_path):
    client_of("key-of-e")
    (gone := tmp_path / "gone.mp4").write_bytes(b"x" * 100)
    with visit(browser, idle_url, refused=["net::ERR"]) as page:
        page.goto("/")
        sign_in(page, "key-of-e")
        choose(page, gone)
        gone.unlink()
        button(page, "Summarise").click()
        expect(page.get_by_role("alert")).to_contain_text("“gone.mp4” was moved, changed or deleted")
        button(page, "Cancel the upload of gone.mp4").click()
        expect(page.get_by_role("region", name="Uploads")).to_be_hidden()

        choose(page, upload("kept.mp4"))
        page.context.set_offline(True)
        button(page, "Summarise").click()
        expect(page.get_by_role("alert").first).to_contain_text("does not answer")
        page.context.set_offline(False)
        expect(page.get_by_role("region", name="Uploads")).to_contain_text("The server is back")


def test_a_large_upload_goes_on_after_a_reload(browser, idle_url, client_of, tmp_path):
    def choose_and_send():
        choose(page, video)
        button(page, "Summarise").click()

    client, offsets = client_of("key-of-e"), []
    (video := tmp_path / "long day.mp4").write_bytes(content := random.Random(0).randbytes(36 << 20))
    with visit(browser, idle_url, refused=["net::ERR", 409]) as page:
        page.on("request", lambda sent: sent.method == "PATCH" and offsets.append(int(sent.headers["upload-offset"])))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("/")
        sign_in(page, "key-of-e")
        lift_limit = limit_uploads(page, 6_000_000)
        choose_and_send()
        wait_for(page.get_by_role("progressbar", name="Upload of long day.mp4"), "it.value > 0.4")
        page.reload()
        lift_limit()
        choose_and_send()
        expect(page.get_by_role("heading", name="Waiting to start")).to_be_visible()
        assert "long day" not in page.evaluate("JSON.stringify(localStorage)")
    assert offsets[0] == 0 < 8 << 20 <= offsets[1]
    (job,) = client.jobs()
    assert httpx.get(f"{idle_url}/v1/jobs/{job.id}/videos/0", headers={"X-API-Key": "key-of-e"}).content == content


def test_the_api_reference_needs_no_key_and_no_other_host(browser, idle_url):
    with visit(browser, idle_url) as page:
        page.goto("/docs")
        expect(page.get_by_text("Submit Job")).to_be_visible()
