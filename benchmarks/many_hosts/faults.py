"""Kills hosts' processes, and cuts hosts off from Redis, from the store, or from both."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count, cycle

import psutil
import redis

from benchmarks.many_hosts.hosts import Host, Hosts
from benchmarks.many_hosts.network import partition
from benchmarks.random_process_kills import could_fail_a_job
from harness.servers import wait_until

# A lease lasts 10 s, and the store's client gives up after 15 s.
_PARTITION_S = (15, 45)
_WAIT_FOR_WORK_S = 10


def _in_turns(hosts: Sequence[Host], rng: random.Random) -> Iterator[Host]:
    """Each gets its share, in a random order."""
    return (host for _ in count() for host in rng.sample(hosts, len(hosts)))


class Faults(ExitStack):
    """Leaving it ends all partitions."""

    def __init__(self, hosts: Hosts, seed: int) -> None:
        super().__init__()
        self._rng, self._redis = random.Random(seed), redis.Redis(hosts.redis.node.address)
        self._to_kill = _in_turns([hosts.redis, *hosts.services], self._rng)
        self._to_cut_off = _in_turns(hosts.services, self._rng)
        self._far_sides = cycle([[hosts.redis], [hosts.store], [hosts.redis, hosts.store]])
        self._threads = self.enter_context(ThreadPoolExecutor(len(hosts.services)))
        self._partitions: dict[Host, Future[None]] = {}
        self._is_aborted = threading.Event()
        self.push(lambda failure, *_: self._is_aborted.set() if failure else self._wait_for_partitions())
        self.kills, self.partitions = Counter[str](), Counter[str]()

    def kill(self) -> None:
        """A whole host, or any one of its processes."""
        while not self._try_to_kill(host := next(self._to_kill)):
            time.sleep(0.1)
        self.kills[host.role] += 1

    def cut_off(self) -> None:
        """It returns at once, so that kills and other partitions fall into this one."""
        host, far_side = next(self._to_cut_off), next(self._far_sides)
        earlier, for_s = self._partitions.get(host), self._rng.uniform(*_PARTITION_S)
        self._partitions[host] = self._threads.submit(self._cut_off, host, far_side, for_s, earlier)

    def _try_to_kill(self, host: Host) -> bool:
        with suppress(psutil.NoSuchProcess, redis.RedisError):
            if (processes := host.processes()) and not could_fail_a_job(self._redis, host.role):
                self._rng.choice([host.kill_all, self._rng.choice(processes).kill])()
                return True
        return False

    def _cut_off(self, host: Host, far_side: list[Host], for_s: float, earlier: Future[None] | None) -> None:
        if earlier:
            earlier.result()
        with suppress(TimeoutError):
            wait_until(lambda: _is_at_work(host), _WAIT_FOR_WORK_S)
        wait_until(lambda: self._is_aborted.is_set() or not could_fail_a_job(self._redis, host.role), 600)
        with partition(host.node, [other.node for other in far_side]):
            self._is_aborted.wait(for_s)
        self.partitions[" and ".join(other.role for other in far_side)] += 1

    def _wait_for_partitions(self) -> None:
        for ending in self._partitions.values():
            ending.result()


def _is_at_work(host: Host) -> bool:
    """A worker's first process only takes messages."""
    with suppress(psutil.NoSuchProcess):
        processes = host.processes()
        return any(process.status() == psutil.STATUS_RUNNING for process in processes[1:] or processes)
    return False
