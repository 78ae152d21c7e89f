"""Drone photos: a survey built from them, each plot's own, and new views of a plot."""
