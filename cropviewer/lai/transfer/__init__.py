"""Makes a better LAI model from the user's readings, and shows whether it is better."""
