"""Divides a recording into chapters by topic, and gives each a title."""
