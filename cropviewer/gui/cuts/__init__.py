"""Bringing tables of cuts into the project."""
