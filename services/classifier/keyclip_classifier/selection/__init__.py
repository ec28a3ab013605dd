"""Turns scored seconds into clips. `select` picks the strategy, and `budget_filler` meets a length."""
