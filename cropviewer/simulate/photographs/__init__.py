"""The photos that a drone takes of a simulated trial."""
