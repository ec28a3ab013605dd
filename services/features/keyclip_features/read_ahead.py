"""Lets decoding go on while earlier samples are measured."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from keyclip.media.samples import Sample


@contextmanager
def read_ahead(samples: Iterator[Sample], count: int) -> Iterator[Iterator[Sample]]:
    """The same samples, of which a thread keeps `count` ready. None is read once the block has ended."""
    if not count:
        yield samples
        return
    pool = ThreadPoolExecutor(1)
    coming = deque(pool.submit(next, samples, None) for _ in range(count))

    def take() -> Sample | None:
        coming.append(pool.submit(next, samples, None))
        return coming.popleft().result()

    try:
        yield iter(take, None)
    finally:
        pool.shutdown(cancel_futures=True)
