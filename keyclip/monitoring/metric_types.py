"""Makes Keyclip's metrics. Every label takes its values from the code, and none from a request."""

from prometheus_client import Counter, Gauge, Histogram

SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400)


def counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"keyclip_{name}", meaning, labels, registry=None)


def histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
    return Histogram(f"keyclip_{name}", meaning, labels, registry=None, buckets=buckets)


def gauge(name: str, meaning: str) -> Gauge:
    return Gauge(f"keyclip_{name}", meaning, registry=None, multiprocess_mode="max")
