"""Seeing any moment of any video: thumbnails, the playable copy and the crop, over HTTP and in browsers."""

import base64
import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import av
import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from selenium import webdriver

from harness.servers import serving, wait_until
from keyclip.client import Client
from keyclip.options import Options
from keyclip.settings import Settings
from keyclip_cli.serve import conda_download
from tests.support.nginx_proxy import behind_nginx
from tests.support.page_driver import (
    JOB_MS,
    button,
    check_accessible,
    choose,
    click_timeline,
    download,
    screen,
    sign_in,
    start_browser,
    visit,
    wait_for,
)
from tests.support.problem_responses import problem
from tests.support.synthetic_videos import flat, photo, stamp_of, stamped, tone, write_video

browser = pytest.fixture(start_browser, scope="module", name="browser")
KEY = "key-for-previews"
LENGTH_S = 14
ENCODINGS = {
    "old.avi": {"codec": "mpeg4"},
    "new.mov": {"codec": "libx265", "options": {"x265-params": "keyint=25:log-level=none", "preset": "ultrafast"}},
    "late.mkv": {"start_s": 10},
}
# Returns the frame that a <video> shows, as a PNG in Base64.
SHOWN_FRAME = """it => {
  const canvas = Object.assign(document.createElement("canvas"), { width: it.videoWidth, height: it.videoHeight });
  canvas.getContext("2d").drawImage(it, 0, 0);
  return canvas.toDataURL().split(",")[1];
}"""


def stamp_in(picture_file):
    return stamp_of(np.array(Image.open(io.BytesIO(picture_file)).convert("RGB")))


def padded(path):
    """Large enough that the page sends it by tus."""
    with path.open("ab") as file:
        file.write(b"JUNK" + (size := 33 << 20).to_bytes(4, "little") + bytes(size))
    return path


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), {"KEYCLIP_API_KEYS": KEY}) as started:
        yield started


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url, KEY) as started:
        yield started


@pytest.fixture(scope="module")
def http(server):
    with httpx.Client(base_url=server.url, headers={"X-API-Key": KEY}, timeout=120) as started:
        yield started


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unplayable")
    return [
        write_video(folder / name, stamped, LENGTH_S, sound=tone(LENGTH_S), **own) for name, own in ENCODINGS.items()
    ]


@pytest.fixture(scope="module")
def job(client, files):
    return client.summarize(files, Options(captions=False, transcribe=False, duration="9"))


@pytest.fixture(scope="module")
def secure_url(server, tmp_path_factory):
    with behind_nginx(server.url, tmp_path_factory.mktemp("nginx")) as url:
        yield url


@pytest.mark.parametrize("index", range(len(ENCODINGS)), ids=ENCODINGS)
def test_the_playable_copy_has_each_frame_at_its_time_and_sound_without_a_break(http, job, index):
    url = f"/v1/jobs/{job.id}/videos/{index}/playable/"
    names = [line for line in http.get(url + "index.m3u8").text.splitlines() if not line.startswith("#")]
    assert names == ["0.ts", "4.ts", "8.ts", "12.ts"]
    stream = b"".join(http.get(url + name).raise_for_status().content for name in names)
    with av.open(io.BytesIO(stream)) as copy:
        frames = [(frame.time, stamp_of(frame.to_ndarray(format="rgb24"))) for frame in copy.decode(video=0)]
    times_s, stamps_s = np.transpose(frames)
    assert times_s[:140] == pytest.approx(np.arange(140) / 10, abs=0.001)
    assert stamps_s == pytest.approx(times_s, abs=0.11)
    with av.open(io.BytesIO(stream)) as copy:
        blocks = list(copy.decode(audio=0))
    assert all(after.time - before.time == pytest.approx(1024 / 48_000, abs=1e-4) for before, after in pairwise(blocks))
    sound = np.concatenate([block.to_ndarray()[0] for block in blocks])[48_000 : 13 * 48_000]
    # Each sample of a pure tone follows from the two before it. A click would not.
    surprise = sound[2:] - 2 * np.cos(2 * np.pi * 440 / 48_000) * sound[1:-1] + sound[:-2]
    assert (np.abs(sound).max() > 0.15, np.abs(surprise).max() < 0.01) == (True, True)


def test_a_thumbnail_is_exact_unless_a_keyframe_within_its_leeway_is_quicker(http, job):
    url = f"/v1/jobs/{job.id}/videos/2/thumbnails/7300.jpg"
    leeways = {}, {"leeway_s": 1}, {"leeway_s": 2}
    stamps_s = [stamp_in(http.get(url, params=leeway).content) for leeway in leeways]
    assert stamps_s == pytest.approx([7.3, 7.3, 6], abs=0.11)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("0/playable/5.ts", (404, "not_found")),
        ("0/playable/-4.ts", (404, "not_found")),
        ("3/playable/index.m3u8", (404, "not_found")),
        ("0/crop?start_s=20&end_s=30&aspect=9:16", (422, "invalid_option")),
        ("0/crop?start_s=nan&end_s=3&aspect=9:16", (422, "invalid_option")),
        ("0/crop?start_s=0&end_s=3&aspect=2:1", (422, "invalid_option")),
    ],
)
def test_a_preview_of_what_is_not_there_is_refused(http, job, path, expected):
    assert problem(http.get(f"/v1/jobs/{job.id}/videos/{path}")) == expected


def test_the_page_shows_and_plays_any_moment_of_videos_that_the_browser_cannot_play(browser, server, job, tmp_path):
    with visit(browser, server.url) as page:
        page.goto(f"/#/jobs/{job.id}")
        sign_in(page, KEY)
        for index, at_s in enumerate((10.5, 2.5, 7.5)):
            page.get_by_label("Video on the timeline").select_option(str(index))
            click_timeline(page, at_s / job.result.videos[index].duration_s)
            wait_for(screen(page), f"Math.abs(it.currentTime - {at_s}) < 0.1 && !it.seeking && it.videoWidth > 0")
            expect(page.locator(".still")).to_have_count(0)
            assert stamp_in(base64.b64decode(screen(page).evaluate(SHOWN_FRAME))) == pytest.approx(at_s, abs=0.21)
            page.keyboard.press("Space")
            wait_for(screen(page), f"it.currentTime > {at_s + 2}")
        expect(page.get_by_text("this is a small copy")).to_be_visible()
        expect(tiles := page.locator(".filmstrip img")).not_to_have_count(0)
        for tile in tiles.all():
            wait_for(tile, "it.naturalWidth > 0")
        check_accessible(page)
        links = page.get_by_role("link", name="Training labels").all()
        assert [download(page, link, tmp_path).stem for link in links] == ["old", "new", "late"]


def test_a_still_stands_in_for_a_segment_that_is_late_and_a_failed_one_can_be_loaded_again(browser, server, job):
    with visit(browser, server.url, refused=[503]) as page:
        page.route("**/*.ts", lambda route: route.fulfill(status=503))
        page.goto(f"/#/jobs/{job.id}")
        sign_in(page, KEY)
        click_timeline(page, 10 / LENGTH_S)
        wait_for(still := page.locator(".still img"), "it.naturalWidth > 0")
        assert 8 <= stamp_in(page.request.get(still.get_attribute("src")).body()) <= 10.3
        expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
        page.unroute_all()
        button(page, "Load it again").click()
        wait_for(screen(page), "Math.abs(it.currentTime - 10) < 0.3 && it.readyState > 1")


def test_the_page_shows_the_crop_before_a_reel_is_rendered(browser, server, client, tmp_path):
    picture = flat(120, (640, 360))
    picture[:, 400:] = np.array(Image.fromarray(photo("portrait")[:, 230:510]).resize((240, 360)))
    video = write_video(tmp_path / "aside.mp4", lambda _t: picture, 3)
    job = client.summarize(video, Options(captions=False, reel=False))
    with visit(browser, server.url) as page:
        page.goto(f"/#/jobs/{job.id}")
        sign_in(page, KEY)
        page.get_by_text("Shape, subtitles and music").click()
        page.get_by_label("Vertical").check()
        expect(crop := page.locator(".crop").first).to_be_visible(timeout=JOB_MS)
        box, whole = crop.bounding_box(), page.locator(".crops img").first.bounding_box()
        assert box["width"] / box["height"] == pytest.approx(9 / 16, abs=0.02)
        assert (box["x"] + box["width"] / 2 - whole["x"]) / whole["width"] == pytest.approx(520 / 640, abs=0.06)
        check_accessible(page)
    assert next(iter(client.jobs())).id == job.id


def test_a_file_that_is_cut_short_plays_to_its_end_and_again(browser, server, client, tmp_path):
    whole = write_video(tmp_path / "whole.mp4", stamped, 12, muxer_options={"movflags": "faststart"})
    (video := tmp_path / "cut.mp4").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    job = client.summarize(video, Options(captions=False, reel=False))
    with visit(browser, server.url, refused=[416]) as page:
        page.goto(f"/#/jobs/{job.id}")
        sign_in(page, KEY)
        click_timeline(page, 0.9)
        page.keyboard.press("Space")
        wait_for(screen(page), "it.error || it.ended")
        expect(page.get_by_text("This browser cannot play")).to_be_hidden()
        click_timeline(page, 0.2)
        wait_for(screen(page), "!it.error && it.readyState > 1 && it.currentTime < 2")
        expect(page.locator(".screen-fault")).to_be_hidden()


def test_uploads_and_playback_work_behind_nginx_with_tls(browser, secure_url, files, tmp_path):
    video = padded(shutil.copy(files[0], tmp_path / "by nginx.avi"))
    with visit(browser, secure_url, ignore_https_errors=True) as page:
        methods = set()
        page.on("request", lambda request: methods.add(request.method))
        page.goto("/")
        sign_in(page, KEY)
        choose(page, video)
        page.get_by_role("combobox", name="Captions").select_option("No captions")
        button(page, "Summarise").click()
        expect(page.get_by_role("heading", name="Downloads")).to_be_visible(timeout=JOB_MS)
        button(page, "Play clip 1").click()
        wait_for(screen(page), "it.currentTime > 0.5 && it.src.endsWith('reel.mp4')")
        click_timeline(page, 0.5)
        page.keyboard.press("Space")
        wait_for(screen(page), "it.currentTime > 8.5 && it.src.startsWith('blob:')")
        assert ("PATCH" in methods, [cookie["secure"] for cookie in page.context.cookies()]) == (True, [True])


@pytest.fixture
def firefox():
    """Playwright drives only its own build of Firefox, so Selenium does this one."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    prefix = Settings().cache_dir / "geckodriver"
    with ThreadPoolExecutor() as thread:  # Playwright's event loop has this one.
        thread.submit(conda_download.fetch, "geckodriver", prefix).result()
    options = webdriver.FirefoxOptions()
    options.binary_location, options.accept_insecure_certs = program, True
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(str(prefix / "bin/geckodriver"))) as driver:
        driver.implicitly_wait(110)  # Selenium gives up on its driver after 120 s.
        driver.set_window_size(1280, 1000)
        yield driver


def test_uploads_and_playback_work_in_firefox(firefox, secure_url, files, tmp_path):
    def find(xpath):
        return firefox.find_element("xpath", xpath)

    def on_screen(function):
        return firefox.execute_script(f"return ({function})(document.querySelector('video:not([hidden])'))")

    firefox.get(secure_url)
    find("//input[@type='password']").send_keys(KEY)
    find("//button[contains(., 'Continue')]").click()
    find("//*[contains(@class, 'dropzone')]//input").send_keys(str(padded(shutil.copy(files[0], tmp_path / "fox.avi"))))
    find("//option[.='No captions']").click()
    find("//button[contains(., 'Summarise')]").click()
    find("//h2[.='Downloads']")
    find("//button[@aria-label='Play clip 1']").click()
    wait_until(lambda: on_screen("it => it.currentTime > 0.5 && it.src.endsWith('reel.mp4')"), 60)
    (timeline := find("//*[@aria-label='Timeline']")).click()
    wait_until(lambda: on_screen("it => it.src.startsWith('blob:') && it.currentTime > 6 && it.readyState > 1"), 60)
    wait_until(lambda: not on_screen("it => it.seeking"), 60)
    assert stamp_in(base64.b64decode(on_screen(SHOWN_FRAME))) == pytest.approx(LENGTH_S / 2, abs=0.3)
    timeline.send_keys(" ")
    wait_until(lambda: on_screen("it => it.currentTime > 9"), 60)
