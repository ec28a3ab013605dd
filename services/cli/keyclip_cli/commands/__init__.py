"""Each command's arguments and help."""
