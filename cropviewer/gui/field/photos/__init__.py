"""A survey's cameras, and the photos of the selected plot."""
