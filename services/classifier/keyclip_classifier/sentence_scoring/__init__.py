"""Rates how much each sentence of a recording matters, from 0 to 1."""
