"""Films slides as lecturers show them, and finds their stills without encoding a video."""

import io

import cv2

from harness.slide_drawing import draw_slide
from keyclip_features.slides.builds import find_builds
from keyclip_features.slides.stills import StillFinder, Stills
from tests.support.synthetic_videos import drifting

HEIGHT = 360
SIZE = (640, HEIGHT)


def slide(heading, *bullets, footer=""):
    return draw_slide(heading, bullets, HEIGHT, footer)


def show(*steps, fade_s=0):
    """A `picture(t)` from each step's start and its pixels, or its own `picture(t)`."""

    def picture(t):
        index = max(index for index, (start_s, _) in enumerate(steps) if start_s <= t + 1e-6)
        now, before = (shown(t) if callable(shown) else shown for _, shown in (steps[index], steps[max(index - 1, 0)]))
        share = min((t - steps[index][0]) / fade_s, 1) if fade_s else 1
        return cv2.addWeighted(now, share, before, 1 - share, 0)

    return picture


def speaker(t):
    return drifting("portrait", t, SIZE)


def with_webcam(picture):
    """The speaker rests for two seconds in six."""

    def shown(t):
        pixels = picture(t)
        pixels[270:, 480:] = drifting("portrait", 4 * (t // 6) + min(t % 6, 4), (160, 90))
        return pixels

    return shown


def with_pointer(picture):
    """It jumps to another place every three seconds."""
    return lambda t: cv2.circle(
        picture(t), (90 + int(t // 3) * 83 % 350, 70 + int(t // 3) * 47 % 200), 5, (255, 0, 0), -1
    )


def written_on(pixels, start_s):
    """A wavy line that grows across the first bullet and beyond it."""

    def shown(t):
        marked = pixels.copy()
        for step in range(min(int((t - start_s) * 5), 30)):
            ends = [(60 + 12 * at, 95 + 3 * at + 14 * (at % 2)) for at in (step, step + 1)]
            cv2.line(marked, *ends, (220, 0, 0), 2)
        return marked

    return shown


def stills_to_read(picture, duration_s, chunk_s=60):
    chunks = {}
    for start in range(0, duration_s, chunk_s):
        finder = StillFinder(start)
        for second in range(start, min(start + chunk_s, duration_s)):
            samples = [(second + slot / 5, small_grey(picture(second + slot / 5))) for slot in range(5)]
            finder.add(second, samples, samples[-1][1])
        chunks[start] = Stills.from_file(io.BytesIO(finder.finish().to_bytes()))
    return find_builds(chunks, duration_s).stills


def small_grey(rgb):
    return cv2.cvtColor(cv2.resize(rgb, (320, 180), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
