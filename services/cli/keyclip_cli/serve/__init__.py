"""Runs `serve`: Redis, the gateway and every worker, on this machine."""
