"""Ears and fruit among leaves, as a depth camera sees them."""
