"""Biomass in the Models workspace."""
