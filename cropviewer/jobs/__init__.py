"""Worker processes that run workflows by name."""
