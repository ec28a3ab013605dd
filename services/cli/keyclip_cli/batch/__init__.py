"""Runs `summarize` on any number of files and folders."""
