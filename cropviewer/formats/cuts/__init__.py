"""Tables of cuts."""

from cropviewer.formats.cuts.reading import CutsFile, read_cuts

__all__ = ["CutsFile", "read_cuts"]
