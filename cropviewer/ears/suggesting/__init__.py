"""Finds the ears in a capture, with nobody clicking."""
