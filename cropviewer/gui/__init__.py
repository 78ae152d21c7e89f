"""The window. No other layer imports Qt or VTK."""
