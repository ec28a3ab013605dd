"""The user's music: reading it, finding its beats, and laying it under the reel."""
