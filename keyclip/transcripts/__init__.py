"""Words that exist already: reading .vtt and .srt files, and finding the one that belongs to a video."""
