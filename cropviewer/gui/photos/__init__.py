"""Building a survey from drone photos."""
