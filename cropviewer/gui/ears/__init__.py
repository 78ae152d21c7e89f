"""The Ears workspace."""
