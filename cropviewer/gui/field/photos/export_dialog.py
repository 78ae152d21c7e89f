"""Asks what a multi-view data set is to hold."""

from PySide6.QtWidgets import QWidget

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.readings import MOST_DAYS
from cropviewer.gui.asking import Asking
from cropviewer.gui.models.advanced import value_box
from cropviewer.gui.widgets import Choice

_ABOUT = (
    "Each plot gets a folder for each survey that has cameras, with its cloud, its photos and "
    "their poses. You are told the size before anything is written."
)


class DataSetDialog(Asking):
    def __init__(self, has_cuts: bool, parent: QWidget) -> None:
        super().__init__(parent, "Export a multi-view data set", "Choose a folder…")
        self.kind = Choice(lambda: None)
        self.kind.offer({"crops": "Crops around the plot", "whole": "Whole photos"})
        self.days = value_box(0, MOST_DAYS, NEAR_DAYS, unit=" days from its survey")
        self.days.setEnabled(has_cuts)
        self._arrange(_ABOUT, {"Photos": self.kind}, {"A cut may be": self.days})
