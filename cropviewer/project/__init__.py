"""The project folder: its records and their reversible edits."""
