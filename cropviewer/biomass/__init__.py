"""Biomass for every plot, calibrated on the user's own cuts."""
