"""Shares work among processes: this computer's, a Dask cluster's, or those of torchrun."""
