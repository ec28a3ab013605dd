"""Tells where the camera is fixed, and what then stands out. All of it works on one thumbnail a second."""
