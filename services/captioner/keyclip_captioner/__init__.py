"""Writes one sentence about each keyframe."""
