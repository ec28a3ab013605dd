"""Drives the web page as a user does."""

from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from harness.chromium import CHROMIUM, chromium
from harness.servers import wait_until

JOB_MS = 240_000
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


def start_browser():
    """For a fixture of module scope: while Playwright runs, no other event loop can in its thread."""
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with chromium() as browser:
        yield browser


@contextmanager
def visit(browser, url, refused=(), **context):
    """Fails on any error in the console but the `refused` statuses or words, and on any request to another host."""
    with browser.new_context(base_url=url, **({"viewport": DESKTOP} | context)) as opened:
        page, errors, urls = opened.new_page(), [], []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: urls.append(request.url))
        yield page
    expected = [f"status of {own}" if isinstance(own, int) else own for own in refused]
    assert [error for error in errors if not any(mark in error for mark in expected)] == []
    # The browser's own video controls have their icons in data: URLs.
    assert urls
    assert [other for other in urls if not other.startswith((f"{url}/", "data:", f"blob:{url}/"))] == []


def check_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [(violation["id"], [node["html"] for node in violation["nodes"]]) for violation in violations] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    button(page, "Continue").click()


def choose(page, *files):
    page.locator(".dropzone input").set_input_files(files)


def open_job(page):
    """The job that the page shows, once it has succeeded."""
    expect(page.get_by_role("heading", name="Downloads")).to_be_visible(timeout=JOB_MS)
    return page.request.get(f"/v1/jobs/{page.url.rpartition('/')[2].partition('?')[0]}").json()


def recut(page, name):
    before = page.url
    button(page, name).click()
    expect(page).not_to_have_url(before)
    expect(page.get_by_role("link", name="Previous cut")).to_have_attribute("href", before[before.index("#") :])
    return open_job(page)


def wait_for(locator, condition):
    """`condition` is JavaScript about `it`, the element."""
    wait_until(lambda: locator.evaluate(f"it => Boolean({condition})"), 30)


def screen(page):
    return page.locator("video:visible")


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def click_timeline(page, share):
    timeline = slider(page, "Timeline")
    timeline.click(position={"x": share * timeline.bounding_box()["width"], "y": 50})


def type_time(page, edge, text):
    field = page.get_by_role("textbox", name=edge, exact=True)
    field.fill(text)
    field.press("Enter")


def limit_uploads(page, bytes_per_s):
    """Returns what lifts the limit."""
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    conditions = {"offline": False, "latency": 0, "downloadThroughput": -1}
    network.send("Network.emulateNetworkConditions", conditions | {"uploadThroughput": bytes_per_s})
    return lambda: network.send("Network.emulateNetworkConditions", conditions | {"uploadThroughput": 1e8})


def download(page, link, folder):
    with page.expect_download(timeout=JOB_MS) as started:
        link.click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path
