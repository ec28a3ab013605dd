"""The HTTP API. It stores uploads and reads job records, and never opens a video."""
