"""Scores seconds, chooses clips and keyframes, and trains and studies the models that score."""
