"""The Field workspace."""
