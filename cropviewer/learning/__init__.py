"""The training loop, model files and networks."""
