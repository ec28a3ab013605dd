"""Writes what users keep: the reel, subtitles, reports and editor timelines."""
