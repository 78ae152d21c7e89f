"""From a click on a capture to the size and pose of a whole ear."""
