"""Runs the pipeline on this machine, for the command and the Python API."""
