"""The models that estimate leaf area index."""
