"""Finds moments by words or by a picture. `--query` and the search index share all of this."""
