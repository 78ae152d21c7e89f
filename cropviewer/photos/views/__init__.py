"""New views of a plot, from a field of light that is fitted to its photos."""
