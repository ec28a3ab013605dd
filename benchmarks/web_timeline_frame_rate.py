"""How smoothly the web page's timeline zooms and pans.

Only the page is measured, so its job is made up: random scores, and a clip every 90 s.
"""

import random
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser

from harness.chromium import chromium
from harness.measurement import print_header, print_row, wall_s
from harness.servers import Cluster
from keyclip.options import Options
from keyclip.schemas.job import Job, Progress
from keyclip.schemas.summary import Clip, SummarisedVideo, Summary

_CLIP_EVERY_S = 90
# One wheel event a frame: in and out by turns, while panning. Returns the time between frames.
_SWEEP = """async track => {
  const { x, width } = track.getBoundingClientRect(), times = [];
  for (let frame = 0; frame <= 600; frame++) {
    const turn = frame % 2 ? { deltaX: 20 } : { ctrlKey: true, deltaY: frame % 200 < 100 ? -20 : 20 };
    track.dispatchEvent(new WheelEvent("wheel", { clientX: x + width / 2, cancelable: true, ...turn }));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""


def _job(seconds: int) -> Job:
    scores = [round(random.random(), 4) for _ in range(seconds)]
    video = SummarisedVideo(name="long.mp4", duration_s=seconds, width=1280, height=720, scores=scores)
    clips = [
        Clip(start_s=start_s, end_s=start_s + 7, score=1, reason="a new view", keyframe=None, caption="A street.")
        for start_s in range(0, seconds, _CLIP_EVERY_S)
    ]
    result, progress = Summary(videos=[video], clips=clips), Progress(stage="done", fraction=1)
    return Job(name=video.name, status="succeeded", options=Options(), progress=progress, result=result)


def _print_row(browser: Browser, url: str, hours: int) -> None:
    job = _job(3600 * hours)
    with browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.route(f"**/v1/jobs/{job.id}?*", lambda route: route.fulfill(body=job.model_dump_json()))
        track = page.locator(".track")
        open_s = wall_s(lambda: page.goto(f"{url}/#/jobs/{job.id}")) + wall_s(track.scroll_into_view_if_needed)
        frames_ms = track.evaluate(_SWEEP)
    median_ms, p95_ms = statistics.median(frames_ms), statistics.quantiles(frames_ms, n=20)[-1]
    print_row(f"{hours} h", 3600 * hours, 3600 * hours // _CLIP_EVERY_S, open_s, round(median_ms), round(p95_ms))


def run() -> None:
    print_header("Video", "Scores", "Clips", "Opens in, s", "Median frame, ms", "95th percentile, ms")
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster, chromium() as browser:
        url, _ = cluster.gateway(KEYCLIP_LOG_LEVEL="ERROR")
        for hours in (1, 48):
            _print_row(browser, url, hours)
