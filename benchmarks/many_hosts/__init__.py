"""Keyclip on many hosts, under kills and partitions. `fault_run.py` is the place to start."""
