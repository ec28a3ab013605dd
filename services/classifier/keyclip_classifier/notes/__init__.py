"""Notes on what is said: a synopsis, key points, and a talk's title, description and keywords."""
