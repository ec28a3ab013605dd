"""The web page on servers with keys: the cookie for video and pictures, uploads, and the list of jobs."""

import re
import time

import httpx
import pytest
from playwright.sync_api import expect

from keyclip.client import Client
from keyclip.options import Options
from keyclip_gateway import media_cookie
from loadtest.server import Cluster
from tests import videos
from tests.browsing import button, check_accessible, choose, click_timeline, screen, start_browser, visit, wait_for
from tests.problems import problem

browser = pytest.fixture(start_browser, scope="module", name="browser")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = {"KEYCLIP_API_KEYS": "key-of-a, key-of-b, key-of-c", "KEYCLIP_MAX_QUEUED_JOBS": "12"}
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
    video = videos.write_video(tmp_path_factory.mktemp("keys") / "pan.mp4", videos.panning, 4)
    with Client(url, "key-of-a") as client:
        return client.summarize(video, Options(captions=False))


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    button(page, "Continue").click()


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
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        conditions = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 50_000}
        network.send("Network.emulateNetworkConditions", conditions)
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


def test_the_list_pages_and_a_refused_upload_can_be_sent_again(browser, idle_url):
    with visit(browser, idle_url, refused=[429]) as page:
        page.goto("/")
        sign_in(page, "key-of-c")
        choose(page, *(upload(f"take {number}.mp4") for number in range(1, 14)))
        page.get_by_label("A summary for each").check()
        button(page, "Summarise").click()
        expect(button(page, "Send again")).to_be_visible()
        refusal = httpx.post(f"{idle_url}/v1/jobs", files={"file": b"x"}, headers={"X-API-Key": "key-of-c"})
        expect(page.get_by_role("alert")).to_have_text(refusal.json()["detail"])
        names = page.get_by_role("region", name="Your summaries").locator("a strong")
        expect(names).to_have_text([f"take {number}.mp4" for number in range(12, 2, -1)])

        button(page, "Older").click()
        expect(names).to_have_text(["take 2.mp4", "take 1.mp4"])
        button(page, "Delete take 2.mp4").click()
        button(page, "Delete").click()
        expect(names).to_have_text(["take 1.mp4"])
        button(page, "Send again").click()
        button(page, "Newer").click()
        expect(names.first).to_have_text("take 13.mp4")


def test_the_api_reference_needs_no_key_and_no_other_host(browser, idle_url):
    with visit(browser, idle_url) as page:
        page.goto("/docs")
        expect(page.get_by_text("Submit Job")).to_be_visible()
