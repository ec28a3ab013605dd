"""Runs `search` and `index`, here or on a server."""
