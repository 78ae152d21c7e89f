"""Procedural maize, from three leaves to maturity."""
