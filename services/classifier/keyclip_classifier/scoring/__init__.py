"""Gives each second of a video a score from 0 to 1."""
