"""Short videos in which a search has something to find."""

from tests.support.synthetic_videos import drifting, write_video

SCENE_S = 6


def scenes(path, *names):
    """Each photograph for a few seconds: `china` shows a temple, `flower` a flower and `portrait` a person."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, lambda t: drifting(names[int(t // SCENE_S)], t, (320, 180)), SCENE_S * len(names), fps=5)


def files_holding(folder, text):
    found = []
    for path in folder.rglob("*"):
        try:
            found += [path] * (text.encode() in path.read_bytes())
        except FileNotFoundError, IsADirectoryError:
            continue
    return found
