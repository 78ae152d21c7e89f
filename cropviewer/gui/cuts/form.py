"""The choices about a table of cuts, filled in with what the file states."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from cropviewer.core.cuts import CutChoices
from cropviewer.gui.widgets import Choice, label, typed_number
from cropviewer.workflows.cuts_preview import CutsPreview

_TITLES = {
    "sheet": "Sheet", "id_column": "Plots", "value_column": "Biomass", "unit": "Unit",
    "area_m2": "Area of a cut (m²)", "weight": "Weighed", "date_column": "Dates",
    "day_first": "Dates are written", "swapped": "Day and month", "year": "Year",
}  # fmt: skip
_RATES = "g/m2", "kg/ha", "t/ha", "kg/m2", "dt/ha", "lb/ac", "cwt/ac", "ton/ac"
_ANSWERS = {
    "unit": {rate: rate.replace("m2", "m²") for rate in _RATES}
    | {"g": "grams in a cut", "kg": "kilograms in a cut"},
    "weight": {"dry": "dry", "fresh": "fresh"},
    "day_first": {"yes": "day first", "no": "month first"},
    "swapped": {"yes": "were swapped: put them back", "no": "are right as Excel shows them"},
}
_ABOUT_DATES = "day_first", "swapped", "year"  # shown only once they are asked about
# What was said of one column need not hold for another.
_FORGETS = {
    "sheet": tuple(_TITLES)[1:],
    "value_column": ("unit", "weight"),
    "date_column": _ABOUT_DATES,
}
_OPEN, _NO_DATES = "\0open", "\0none"  # keys that no column can have


class CutsForm(QWidget):
    def __init__(self, changed: Callable[[], object]) -> None:
        super().__init__()
        self._changed, self._said = changed, dict[str, str]()
        self.typed = {name: QLineEdit() for name in ("area_m2", "year")}
        self.lists = {
            name: Choice(partial(self._chosen, name), letters=26)
            for name in _TITLES
            if name not in self.typed
        }
        self._boxes: dict[str, QWidget] = {**self.lists, **self.typed}
        self._titles = {name: label(title) for name, title in _TITLES.items()}
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        for name, title in self._titles.items():
            self._boxes[name].setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self._rows.addRow(title, self._boxes[name])
        for name, box in self.typed.items():
            box.textEdited.connect(partial(self._say, name))
        self.present(CutsPreview())

    def choices(self) -> CutChoices:
        """Only what the user said. The rest is for the file to state."""
        said: dict[str, Any] = {name: text for name, text in self._said.items() if text.strip()}
        for name in said.keys() & {"day_first", "swapped"}:
            said[name] = said[name] == "yes"
        for name, kind in ("area_m2", float), ("year", int):
            if name in said:
                said[name] = kind(typed_number(said[name]))
        if said.get("date_column") == _NO_DATES:
            said["date_column"] = ""
        return CutChoices(**said)

    def present(self, preview: CutsPreview) -> None:
        shown = preview.settled | self._said
        for name, box in self.lists.items():
            options = _ANSWERS.get(name) or {one: one for one in preview.offered.get(name, ())}
            chosen = shown.get(name, _OPEN)
            if name == "date_column" and name in preview.offered:
                none = "those of the headings" if preview.dates_in_headings else "no column"
                options = {_NO_DATES: none} | ({} if preview.dates_in_headings else options)
                chosen = chosen or _NO_DATES
            if chosen not in options:
                options = {chosen: "Choose…" if chosen == _OPEN else chosen} | options
            box.offer(options, chosen)
            box.setEnabled(list(options) != [_OPEN])
        needed = "area_m2" in preview.questions
        stated = preview.settled.get("area_m2") if "area_m2" not in self._said else ""
        self.typed["area_m2"].setPlaceholderText(
            f"{stated}, as the file states" if stated else "such as 0.5" if needed else "optional"
        )
        self._rows.setRowVisible(self.lists["sheet"], len(preview.offered.get("sheet", ())) > 1)
        for name in _ABOUT_DATES:
            self._rows.setRowVisible(self._boxes[name], name in preview.questions | self._said)
        for name, title in self._titles.items():
            font = title.font()
            font.setBold(name in preview.questions)
            title.setFont(font)

    def _chosen(self, name: str) -> None:
        if (key := self.lists[name].chosen) not in (_OPEN, self._said.get(name)):
            for other in _FORGETS.get(name, ()):
                self._said.pop(other, None)
                if other in self.typed:
                    self.typed[other].clear()
            self._say(name, key)

    def _say(self, name: str, text: str) -> None:
        self._said[name] = text
        self._changed()
