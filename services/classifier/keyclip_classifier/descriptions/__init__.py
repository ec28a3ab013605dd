"""Gives each video a title, a description and keywords, from its pictures."""
