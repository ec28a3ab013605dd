"""Fitting and measuring models. Workers never import this."""
