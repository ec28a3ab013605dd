"""Benchmarks. Run them with `./run benchmark`."""
