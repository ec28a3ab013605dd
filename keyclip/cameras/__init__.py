"""What several services and the command know of security cameras: clocks, zones, kinds of object, and events."""
