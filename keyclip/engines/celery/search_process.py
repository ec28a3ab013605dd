"""A process beside the speech worker's own, which answers searches and keeps the index. Whisper never holds it up."""

import logging
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from redis import RedisError

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.index_keeper import IndexKeeper
from keyclip.engines.celery.redis_connection import connect
from keyclip.engines.celery.repeating_thread import BEAT_S, repeat
from keyclip.engines.celery.search_answers import Searcher
from keyclip.engines.celery.search_calls import SearchCall, Searchers, answer, new_channel
from keyclip.monitoring.logs import log_as_json
from keyclip.monitoring.multiprocess_metrics import count_in
from keyclip.retrieval.documents import IndexModels
from keyclip.retrieval.search_models import SearchModels
from keyclip.settings import Settings

log = logging.getLogger(__name__)

_DUTY_KEY = "keyclip:search:duty"
_DUTY_S = 5 * BEAT_S
_SEARCHES_AT_ONCE = 2
_RECONNECT_S = 0.5


class SearchProcess:
    def __init__(self, settings: Settings) -> None:
        self._dispatcher = Dispatcher(settings, patient=True)
        index_models, models = IndexModels(settings), SearchModels(settings)
        self._version = index_models.index_version
        self._keeper = IndexKeeper(self._dispatcher, index_models, models)
        self._searcher = Searcher(self._dispatcher, self._keeper, models)
        self._threads = ThreadPoolExecutor(_SEARCHES_AT_ONCE)

    def run(self) -> None:
        repeat(self._keep_index)
        while True:
            with suppress(RedisError):
                self._take_calls()
            time.sleep(_RECONNECT_S)

    def _keep_index(self) -> None:
        if self._is_on_duty() and self._keeper.prepare():
            self._keeper.update_indexes()

    def _take_calls(self) -> None:
        """On a new channel after each break, from which a gateway learns to send its call again."""
        channel, searchers = new_channel(), Searchers(self._dispatcher.redis)
        with connect(self._dispatcher.settings, patient=False) as redis, redis.pubsub() as calls:
            calls.subscribe(channel)
            next_beat_s = 0.0
            while True:
                if time.monotonic() >= next_beat_s and self._is_on_duty() and self._keeper.catalog.is_of_this_version():
                    searchers.announce(channel)
                    next_beat_s = time.monotonic() + BEAT_S
                if message := calls.get_message(ignore_subscribe_messages=True, timeout=_RECONNECT_S):
                    self._threads.submit(self._answer, message["data"])

    def _answer(self, message: bytes) -> None:
        call = SearchCall.model_validate_json(message)
        answer(self._dispatcher.redis, call, lambda: self._search(call))

    def _search(self, call: SearchCall) -> bytes:
        with self._keeper.metrics.searching():
            return self._searcher.search(call).model_dump_json().encode()

    def _is_on_duty(self) -> bool:
        """While workers with different models run, those that were there first keep the index."""
        redis = self._dispatcher.redis
        if (on_duty := redis.get(_DUTY_KEY)) not in (None, self._version.encode()):
            return False
        return bool(redis.set(_DUTY_KEY, self._version, nx=on_duty is None, ex=_DUTY_S))


def _end_with_worker(worker_id: int) -> None:
    if os.getppid() != worker_id:
        os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The worker ends it, once its own tasks are done.
    repeat(lambda: _end_with_worker(int(sys.argv[1])), _RECONNECT_S)
    given_settings = Settings.model_validate_json(sys.stdin.readline())
    log_as_json("speech", given_settings)
    count_in(Path(sys.argv[2]), "search")
    SearchProcess(given_settings).run()
