"""Opens a job's video in a worker process, which its engine replaces if the decoder hangs."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from keyclip.errors import KeyclipError
from keyclip.media.demuxer import VideoFile
from keyclip.schemas.source import StoredFile
from keyclip.storage.job_storage import JobStorage

OpenVideo = Callable[[], AbstractContextManager[VideoFile]]
"""What a step gets for a `video_file` or the `music_file`."""


@contextmanager
def open_with_deadline(storage: JobStorage, source: StoredFile, index: int | None) -> Iterator[VideoFile]:
    """A video whose reading kills this process if it stalls. An error meanwhile names the video by its `index`.

    A decoder that hangs in C cannot be interrupted from Python, so the alarm's default action does it.
    """
    deadline_s = storage.settings.decoder_deadline_s
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(deadline_s)
    try:
        yield VideoFile(lambda: storage.open_video(source), storage.settings, lambda: signal.alarm(deadline_s))
    except KeyclipError as error:
        error.video = error.video if index is None else index
        raise
    finally:
        signal.alarm(0)
