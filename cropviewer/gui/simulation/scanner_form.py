"""The designer's choice of scanner."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from cropviewer.gui.simulation.maize_form import FormBox
from cropviewer.gui.widgets import Choice, typed_number
from cropviewer.simulate.lidar.presets import Preset
from cropviewer.simulate.lidar.scanners import Airborne, Tripod


class ScannerForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.kind = Choice(self._choose)
        self.kind.offer({"airborne": "Airborne", "tripod": "Tripod"})
        self.density = FormBox(1, 100_000, 100, 0, "")
        self.angles = QLineEdit("0")
        self.angles.setToolTip("From straight down. For several flight lines, as in: -20 0 20")
        self.flying = FormBox(5, 5000, 10, 0, " m")
        self.step = FormBox(0.01, 5, 0.05, 2, "°")
        self.place = Choice(self._show_rows)
        self.place.offer({"": "In the middle", "given": "Elsewhere"})
        self.position = [FormBox(-1e7, 1e7, 0.1, 2, " m") for _ in range(3)]
        self.position[2].setToolTip("Above the soil. In your own mesh, it is the mesh's z.")
        self.divergence = FormBox(0, 20, 0.05, 3, " mrad")
        self.divergence.setToolTip("Half of the beam's cone. With none, a pulse has one return.")
        self.returns = FormBox(1, 7, 1, 0, "")
        self.noise = FormBox(0, 500, 1, 0, " mm")
        self.divergence.valueChanged.connect(lambda mrad: self.returns.setEnabled(mrad > 0))
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(3)
        rows = {
            "Scanner": self.kind,
            "Pulses per m²": self.density,
            "Scan angles (°)": self.angles,
            "Flying height": self.flying,
            "Angular step": self.step,
            "It stands": self.place,
            **dict(zip(("East", "North", "Up"), self.position, strict=True)),
            "Beam divergence": self.divergence,
            "Returns of a pulse": self.returns,
            "Range noise": self.noise,
        }
        for title, field in rows.items():
            self._form.addRow(title, field)
        for box, usual in (
            (self.density, Airborne.pulses_per_m2),
            (self.flying, Airborne.height_m),
            (self.step, Tripod.step_deg),
            (self.position[2], Tripod.position[2]),
        ):
            box.setValue(usual)
        self._choose()

    @property
    def preset(self) -> Preset:
        mrad, noise_m = self.divergence.value(), self.noise.value() / 1000
        beam = mrad, int(self.returns.value()) if mrad else 1, noise_m
        if self.kind.chosen == "airborne":
            angles = tuple(typed_number(one.rstrip(",;°")) for one in self.angles.text().split())
            flight = self.density.value(), angles, self.flying.value()
            return Preset("airborne", *flight, None, None, *beam)
        x, y, z = (box.value() for box in self.position)
        position = (x, y, z) if self.place.chosen else None
        return Preset("tripod", None, None, None, self.step.value(), position, *beam)

    def _choose(self) -> None:
        beam = Preset(self.kind.chosen).scanner().beam
        self.divergence.setValue(1000 * beam.divergence_rad)
        self.returns.setValue(beam.returns)
        self.noise.setValue(1000 * beam.noise_m)
        self._show_rows()

    def _show_rows(self) -> None:
        flies = self.kind.chosen == "airborne"
        for fields, shown in (
            ((self.density, self.angles, self.flying), flies),
            ((self.step, self.place), not flies),
            (self.position, not flies and bool(self.place.chosen)),
        ):
            for field in fields:
                self._form.setRowVisible(field, shown)
