"""What the tests, the benchmarks and the load study share: starting servers and a browser, and measuring."""
