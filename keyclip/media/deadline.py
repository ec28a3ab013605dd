"""Opens a job's video in a worker process, which its driver replaces if the decoder hangs."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from keyclip.media.demuxer import VideoFile
from keyclip.pipeline.runner import Context
from keyclip.schemas.source import Source


@contextmanager
def watched(context: Context, source: Source) -> Iterator[VideoFile]:
    """A video whose reading kills this process if it stalls.

    A decoder that hangs in C cannot be interrupted from Python, so the alarm's default action does it.
    """
    deadline_s = context.settings.decoder_deadline_s
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(deadline_s)
    try:
        yield VideoFile(lambda: context.open_video(source), context.settings, lambda: signal.alarm(deadline_s))
    finally:
        signal.alarm(0)
