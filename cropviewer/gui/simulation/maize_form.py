"""The designer's settings of the maize."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFormLayout, QWidget

from cropviewer.formats.plants import Limits
from cropviewer.gui.models.advanced import Advanced, Ticks
from cropviewer.gui.widgets import Choice, NumberBox, button
from cropviewer.simulate.maize.canopy import PAPER_FIELD_M
from cropviewer.simulate.maize.design import SETTINGS, STAGES, Maize
from cropviewer.simulate.maize.season import Season, stages_up_to

_MAIN = (
    "height_m", "leaves", "leaf_length_m", "leaf_width_m", "leaf_angle_deg", "leaf_bend_deg",
    "row_m", "plants_per_m2", "alignment", "missing", "lodged", "dried", "weed_lai", "relief_m",
)  # fmt: skip
_STAGE_WORDS = {"VT": "tasselling", "R1": "silking", "R4": "dough", "R6": "maturity"}
# How a setting is shown: its unit, how many of those make one of ours, its decimals and its step.
_METRES, _CENTIMETRES, _PERCENT = (" m", 1, 2, 0.05), (" cm", 100, 1, 0.5), (" %", 100, 0, 5)
_SHOWN_AS = {
    "leaves": ("", 1, 0, 1),
    "plants_per_m2": ("", 1, 2, 0.5),
    **dict.fromkeys(("height_m", "row_m"), _METRES),
    **dict.fromkeys(("weed_lai", "leaf_taper"), ("", 1, 2, 0.1)),
    **dict.fromkeys(("leaf_length_m", "relief_m", "ridge_m"), (" cm", 100, 0, 2)),
    **dict.fromkeys(("leaf_width_m", "stem_m"), _CENTIMETRES),
    **{name: ("°", 1, 0, 5) for name in SETTINGS if name.endswith("_deg")},
}


class FormBox(NumberBox):
    """Reports only a finished entry. Unless it has the focus, the wheel scrolls its form."""

    def __init__(self, least: float, most: float, step: float, decimals: int, unit: str) -> None:
        super().__init__(decimals=decimals, suffix=unit, singleStep=step)
        self.setRange(least, most)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class MaizeForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._season = Season()
        self.stage = Choice(self._choose_stage, letters=12)
        self.reset = button("Reset", lambda: self._adopt(replace(self._season, settings={})))
        self.reset.setToolTip("Take back every setting that you changed")
        self.boxes = {name: self._box(name) for name in SETTINGS}
        self.seed = FormBox(0, 99_999, 1, 0, "")
        self.seed.valueChanged.connect(lambda n: self._adopt(replace(self._season, seed=int(n))))
        finer = {SETTINGS[name].label: box for name, box in self.boxes.items() if name not in _MAIN}
        self.across, self.along = sides = [FormBox(0, 50, 0.5, 1, " m") for _ in PAPER_FIELD_M]
        for side in sides:
            side.setSpecialValueText("Usual")
            side.valueChanged.connect(self._resize)
        self.stages = Ticks({stage: stage for stage in STAGES}, across=2)
        self.stages.setToolTip("Tick any, and only those and the stage above are scanned.")
        self.stages.changed.connect(self.changed)
        finer |= {"Plot across the rows": self.across, "Plot along the rows": self.along}
        self.finer = Advanced({**finer, "Stages to scan": self.stages, "Random seed": self.seed})
        self.finer.fold.setText("Finer settings")
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 4, 0)
        form.setVerticalSpacing(3)
        form.addRow("Stage", self.stage)
        for name in _MAIN:
            form.addRow(SETTINGS[name].label, self.boxes[name])
        form.addRow(self.finer)
        self._adopt(self._season)

    @property
    def widest(self) -> int:
        """Its width with the finer settings unfolded."""
        return max(part.sizeHint().width() for part in (self, *self.finer.findChildren(QWidget)))

    @property
    def field(self) -> Season:
        """With the stages that are ticked."""
        return replace(self._season, stages=self._ticked() or self._season.stages)

    def trial(self, plots: int) -> Season:
        """Its plots differ in whatever the user has left alone."""
        stages = self._ticked() or stages_up_to(self.stage.chosen, list(self._season.limits))
        return replace(self._season, stages=stages, plots=plots)

    def keep_to(self, limits: Limits) -> None:
        """The measurements take the place of what the user had set for the same things."""
        stage = self.stage.chosen if self.stage.chosen in (limits or STAGES) else list(limits)[-1]
        measured = {name for spans in limits.values() for name in spans}
        settings = {n: value for n, value in self._season.settings.items() if n not in measured}
        self._adopt(replace(self._season, stages=[stage], settings=settings, limits=limits))

    def _ticked(self) -> list[str]:
        ticked = [stage for stage in self.stages.chosen if self.stages.boxes[stage].isEnabled()]
        return list(dict.fromkeys([*ticked, self.stage.chosen])) if ticked else []

    def _resize(self, changed_m: float) -> None:
        """The two sides are given together, or are both as usual."""
        sides = self.across, self.along
        for side, usual_m in zip(sides, PAPER_FIELD_M, strict=True):
            with QSignalBlocker(side):
                side.setValue((side.value() or usual_m) if changed_m else 0)
        plot_m = (self.across.value(), self.along.value()) if changed_m else None
        self._adopt(replace(self._season, plot_m=plot_m))

    def _box(self, name: str) -> FormBox:
        (unit, scale, decimals, step), setting = _SHOWN_AS.get(name, _PERCENT), SETTINGS[name]
        box = FormBox(setting.least * scale, setting.most * scale, step, decimals, unit)
        box.valueChanged.connect(partial(self._set, name, scale))
        return box

    def _set(self, name: str, scale: float, shown: float) -> None:
        settings = {**self._season.settings, name: round(shown / scale, 6)}
        self._adopt(replace(self._season, settings=settings))

    def _choose_stage(self) -> None:
        """The plant takes the new stage's size. How it is sown and how it stands are kept."""
        of_stage = vars(STAGES[Maize.stage])
        settings = {n: value for n, value in self._season.settings.items() if n not in of_stage}
        self._adopt(replace(self._season, stages=[self.stage.chosen], settings=settings))

    def _adopt(self, season: Season) -> None:
        self._season, stage = season, season.stages[0]
        stages = season.limits or STAGES
        words = {s: f"{s}, {_STAGE_WORDS[s]}" if s in _STAGE_WORDS else s for s in stages}
        self.stage.offer(words, stage)
        earlier = list(stages)[: list(stages).index(stage) + 1]
        for name, tick in self.stages.boxes.items():  # the settings describe the last stage
            tick.setEnabled(name in earlier)
        self.reset.setEnabled(bool(season.settings))
        [maize] = season.stands(stage)
        for name, box in self.boxes.items():
            with QSignalBlocker(box):
                box.setValue(getattr(maize, name) * _SHOWN_AS.get(name, _PERCENT)[1])
        self.changed.emit()
