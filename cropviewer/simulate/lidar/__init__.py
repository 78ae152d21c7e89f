"""Laser scanners, simulated by tracing rays through a mesh."""
