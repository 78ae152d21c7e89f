"""The models that complete ears and fruit."""
