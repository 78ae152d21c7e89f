"""Plots found in a map of crop heights, with no clicks."""

from cropviewer.plots.finding.proposals import find_plots
from cropviewer.plots.finding.snapping import snap_to_rows

__all__ = ["find_plots", "snap_to_rows"]
