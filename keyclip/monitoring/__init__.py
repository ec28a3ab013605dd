"""Prometheus metrics. Counts are kept in files that outlive a process. Gauges are read afresh at each scrape."""
