"""A private network of Linux namespaces on one bridge. It has no route to the machine's own network."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

_SUBNET = "10.77.0"


def _run(command: str, stdin: str | None = None) -> None:
    subprocess.run(command.split(), input=stdin, text=True, check=True)


@dataclass(frozen=True)
class Node:
    namespace: str
    address: str

    def command(self, *arguments: object) -> list[str]:
        return ["nsenter", f"--net=/run/netns/{self.namespace}", *map(str, arguments)]


class Network(ExitStack):
    """Leaving it deletes its namespaces."""

    def __init__(self) -> None:
        super().__init__()
        self._nodes = 0
        self._hub = self._namespace("hub")
        for change in ("link add hub type bridge", f"address add {_SUBNET}.254/24 dev hub", "link set hub up"):
            _run(f"ip -n {self._hub} {change}")

    def add_node(self, name: str) -> Node:
        self._nodes += 1
        node, port = Node(self._namespace(name), f"{_SUBNET}.{self._nodes}"), f"port{self._nodes}"
        _run(f"ip -n {self._hub} link add {port} type veth peer name eth0 netns {node.namespace}")
        _run(f"ip -n {self._hub} link set {port} master hub up")
        _run(f"ip -n {node.namespace} address add {node.address}/24 dev eth0")
        _run(f"ip -n {node.namespace} link set eth0 up")
        return node

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Moves this thread, and those that it starts, onto the bridge. From there it reaches every node."""
        with Path("/proc/thread-self/ns/net").open() as own, Path("/run/netns", self._hub).open() as hub:
            os.setns(hub, os.CLONE_NEWNET)
            try:
                yield
            finally:
                os.setns(own, os.CLONE_NEWNET)

    def _namespace(self, name: str) -> str:
        namespace = f"keyclip-{os.getpid()}-{name}"
        _run(f"ip netns add {namespace}")
        self.callback(_run, f"ip netns delete {namespace}")
        _run(f"ip -n {namespace} link set lo up")
        return namespace


@contextmanager
def partition(node: Node, others: Sequence[Node]) -> Iterator[None]:
    """Packets are dropped where they arrive, so that a sender learns nothing, as when a switch fails."""
    with ExitStack() as cuts:
        for other in others:
            cuts.enter_context(_dropping(at=node, sender=other))
            cuts.enter_context(_dropping(at=other, sender=node))
        yield


@contextmanager
def _dropping(at: Node, sender: Node) -> Iterator[None]:
    nft, table = " ".join(at.command("nft", "-f", "-")), f"table ip from_{sender.address.replace('.', '_')}"
    _run(nft, f"{table} {{ chain input {{ type filter hook input priority 0; ip saddr {sender.address} drop; }}; }}")
    try:
        yield
    finally:
        _run(nft, f"delete {table}")
