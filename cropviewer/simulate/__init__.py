"""Ears, fruit, plants and cameras whose true sizes are known."""
