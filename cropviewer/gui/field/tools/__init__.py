"""What the mouse does on the map. One tool is in use at a time."""
