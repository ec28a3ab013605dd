"""Where videos, artifacts and results are kept."""
