"""Logs, and Prometheus metrics. Counts are kept in files that outlive a process, and gauges read at each scrape."""
