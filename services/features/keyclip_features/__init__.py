"""Measures a video: the paper's 224 features a second, and an embedding."""
