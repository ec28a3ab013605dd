"""What a camera's owner asks of events: where in the picture, and which kinds of object."""
