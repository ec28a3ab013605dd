"""How soon the page shows, and then plays, a clicked moment of a video that the browser cannot decode."""

import random
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from harness import measurement
from harness.chromium import chromium
from harness.servers import serving
from keyclip.client import Client
from keyclip.errors import given
from keyclip.options import Options

_VISITS = 5
_PLAYED_S = 5
# From the click: the seconds to a picture and to moving video, and how long the seconds that follow take to play.
_WATCH = """([wantedS, playedS]) => {
  const until = async condition => {
    while (!condition()) await new Promise(resolve => setTimeout(resolve, 5));
    return performance.now() / 1000;
  };
  const video = () => document.querySelector("video[aria-label='The original']");
  const isThere = () => video()?.readyState > 1 && !video().seeking && Math.abs(video().currentTime - wantedS) < 0.5;
  window.timed = new Promise(resolve => addEventListener("pointerdown", resolve, { once: true })).then(async click => {
    const pictureS = await until(() => document.querySelector(".still img")?.naturalWidth || isThere());
    await until(isThere);
    const fromS = video().currentTime;
    video().play();
    const movingS = await until(() => video().currentTime > fromS + 0.1);
    const playedToS = await until(() => video().currentTime > fromS + 0.1 + playedS);
    video().pause();
    return [pictureS - click.timeStamp / 1000, movingS - click.timeStamp / 1000, playedToS - movingS];
  });
}"""


def run(video: Path, scratch: Path) -> None:
    with serving(scratch / "data") as server, Client(server.url) as client, chromium() as browser:
        job = client.summarize(video, Options(transcribe=False, captions=False, duration="5"))
        client.search("anything")  # The server is idle only once it has indexed the video.
        url, duration_s = f"{server.url}/#/jobs/{job.id}", given(job.result).videos[0].duration_s
        rows = [row for seed in range(_VISITS) for row in _visit(browser, url, duration_s, random.Random(seed))]
    measurement.print_header("", "A picture, s", "Moving video, s", f"The next {_PLAYED_S} s take, s")
    for title, of_column in ("Median", median), ("Slowest", max):
        measurement.print_row(title, *(of_column(column) for column in zip(*rows, strict=True)))


def _visit(browser: Browser, url: str, duration_s: float, places: random.Random) -> Iterator[list[float]]:
    """With nothing in the browser's cache: a click late in the video, and then one early in it while that loads on."""
    with browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.goto(url, wait_until="networkidle")
        timeline = page.get_by_role("slider", name="Timeline", exact=True)
        for share in places.uniform(0.5, 0.8), places.uniform(0.05, 0.35):
            page.evaluate(_WATCH, [share * duration_s, _PLAYED_S])
            timeline.click(position={"x": share * timeline.evaluate("it => it.clientWidth"), "y": 80})
            yield page.evaluate("window.timed")
