"""Transcribes speech, and compares meanings for topics and queries. Its models load at their first use."""
