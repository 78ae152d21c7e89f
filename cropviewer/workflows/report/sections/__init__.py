"""A module for each section. Its `blocks` yields nothing if it has nothing to say."""
