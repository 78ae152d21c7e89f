"""New views of the selected plot."""
