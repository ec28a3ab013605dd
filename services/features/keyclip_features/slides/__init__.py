"""Slides and title cards: where the picture holds still, which stills are one slide, and what they say."""
