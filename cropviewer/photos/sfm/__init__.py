"""Structure from motion: from a folder of photos to where each was taken, in metres."""
