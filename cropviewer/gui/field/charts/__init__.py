"""The charts beside the map."""
