"""Turns scored seconds into clips. `select` picks the strategy, and `budget` fills a length for all of them."""
