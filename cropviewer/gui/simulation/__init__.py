"""The canopy designer: maize is shaped, seen in 3D, and scanned."""
