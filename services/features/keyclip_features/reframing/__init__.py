"""Finds the crop that gives a clip another shape."""
