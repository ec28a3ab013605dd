"""How soon the page shows, and then plays, a clicked moment of a video that the browser cannot decode."""

import random
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from harness import measurement
from harness.chromium import chromium
from harness.servers import serving
from keyclip.client import Client
from keyclip.options import Options

_CLICKS = 9
_PLAYED_S = 5
# From the click: the seconds to a picture and to moving video, and how long the seconds that follow take to play.
_WATCH = """playedS => {
  const until = async condition => {
    while (!condition()) await new Promise(resolve => setTimeout(resolve, 5));
    return performance.now() / 1000;
  };
  const video = () => document.querySelector("video[aria-label='The original']");
  window.timed = new Promise(resolve => addEventListener("pointerdown", resolve, { once: true })).then(async click => {
    const pictureS = await until(() => document.querySelector(".still img")?.naturalWidth || video()?.readyState > 1);
    await until(() => video()?.readyState > 1 && video().currentTime > 0 && !video().seeking);
    const fromS = video().currentTime;
    video().play();
    const movingS = await until(() => video().currentTime > fromS + 0.1);
    const playedToS = await until(() => video().currentTime > fromS + 0.1 + playedS);
    return [pictureS - click.timeStamp / 1000, movingS - click.timeStamp / 1000, playedToS - movingS];
  });
}"""


def run(video: Path, scratch: Path) -> None:
    with serving(scratch / "data") as server, Client(server.url) as client, chromium() as browser:
        job = client.summarize(video, Options(transcribe=False, captions=False, duration="5"))
        client.search("anything")  # The server is idle only once it has indexed the video.
        shares = random.Random(0)
        rows = [_click(browser, f"{server.url}/#/jobs/{job.id}", shares.uniform(0.05, 0.8)) for _ in range(_CLICKS)]
    measurement.print_header("", "A picture, s", "Moving video, s", f"The next {_PLAYED_S} s take, s")
    for title, of_column in ("Median", median), ("Slowest", max):
        measurement.print_row(title, *(of_column(column) for column in zip(*rows, strict=True)))


def _click(browser: Browser, url: str, share: float) -> list[float]:
    """On a page that has just loaded, with nothing in the browser's cache."""
    with browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.goto(url, wait_until="networkidle")
        page.evaluate(_WATCH, _PLAYED_S)
        timeline = page.get_by_role("slider", name="Timeline", exact=True)
        timeline.click(position={"x": share * timeline.evaluate("it => it.clientWidth"), "y": 80})
        times_s: list[float] = page.evaluate("window.timed")
        return times_s
