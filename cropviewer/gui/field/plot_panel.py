"""The selected plot: its ID, its points in 3D, and the charts."""

import numpy as np
from PySide6.QtWidgets import QLabel, QLineEdit, QVBoxLayout, QWidget

from cropviewer.core.geometry import unit
from cropviewer.core.plots import PlotScene
from cropviewer.gui.field.charts.comparison import Comparison
from cropviewer.gui.field.charts.growth import Growth
from cropviewer.gui.field.charts.sections import Sections
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.scene3d import BOX_EDGES, Scene, dots, lines
from cropviewer.gui.session import Session
from cropviewer.gui.table import notes
from cropviewer.gui.theme import CANOPY, ON_BACKDROP, SOIL
from cropviewer.gui.widgets import column, label, row, shrinking_label, tabs, text_panel
from cropviewer.project import field_edits
from cropviewer.workflows.field_biomass import FieldBiomass
from cropviewer.workflows.rows import Row

_TOWARD, _UP = unit(np.array([0.55, 1.0, -0.55])), np.array([0.0, 0.0, 1.0])


class PlotPanel(QWidget):
    def __init__(self, session: Session, surveyor: Surveyor, then: QWidget) -> None:
        """`then` gets the keys back after the ID is typed."""
        super().__init__()
        self._session, self._surveyor = session, surveyor
        self._shown: PlotScene | None = None
        self.name = QLineEdit()
        self.name.editingFinished.connect(self._rename)
        self.name.returnPressed.connect(then.setFocus)
        self.scene = Scene(panes=1)
        layer, flat = self.scene.layer, {"point_size": 2, "lighting": False}
        self._soil = layer(dots(BOX_EDGES), 0, color=SOIL, **flat)
        sample = dots(BOX_EDGES)
        sample["shade"] = np.zeros(len(BOX_EDGES))
        self._canopy = layer(
            sample, 0, scalars="shade", clim=(-0.9, 1), show_scalar_bar=False, **flat
        )
        self._box = layer(lines(BOX_EDGES), 0, color=ON_BACKDROP, lighting=False)
        self.sizes, self.details = label(bold=True), text_panel(3)
        key = QLabel(f"<font color='{CANOPY}'>●</font> canopy <font color='{SOIL}'>●</font> soil")
        self.sections = Sections(session, surveyor)
        self.growth, self.comparison = Growth(session, surveyor), Comparison(session, surveyor)
        self.lai, self.biomass = shrinking_label(), label(bold=True, wrap=True)
        self.lai.setFont(self.sizes.font())
        self.lai.hide()
        self.biomass.hide()
        facts = row(self.sizes, None, key), self.biomass, self.lai, self.details
        solid = column(self.scene, *facts, grow=self.scene)
        self.views = tabs(
            {
                "3D": solid,
                "Section": self.sections,
                "Growth": self.growth,
                "Compare": self.comparison,
            }
        )
        self.views.setUsesScrollButtons(False)  # so that the pane is as wide as its tabs
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(label("Plot"), self.name))
        layout.addWidget(self.views, 1)
        surveyor.changed.connect(self._follow)

    def start_renaming(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            session, old, new = self._session, self._surveyor.selected, self.name.text().strip()
            with session.guarded():
                if old and session.do(
                    field_edits.rename_plots(session.project, {old: new}, f"rename plot {old}")
                ):
                    self._surveyor.select([new])
            self._follow()

    def _follow(self) -> None:
        surveyor, results = self._surveyor, self._session.results
        plot, survey = surveyor.plot, surveyor.record
        bare = survey is results.field.bare_soil
        self.name.setEnabled(plot is not None)
        if not self.name.isModified():
            self.name.setText(surveyor.selected)
        traits = results.plot_row(survey, plot) if plot and survey and not bare else {}
        height = traits.get("height_m")
        self.sizes.setText(f"{height:.2f} m high, {traits['cover']:.0%} cover" if height else "")
        self.lai.setVisible(results.field.lai.is_on)
        self.lai.setText(_lai_in_words(traits) if traits else "")
        self.biomass.setText(_biomass_in_words(traits, results.field.biomass) if traits else "")
        self.biomass.setVisible(bool(self.biomass.text()))
        if plot is None:
            self.details.setPlainText("Draw or select a plot to see its points.")
        else:
            words = "This survey is the bare soil." if survey and bare else notes(traits)
            size = f"{plot.length_m:.2f} × {plot.width_m:.2f} m"
            self.details.setPlainText(
                f"{size}{'; the box shows the height' * bool(height)}\n{words}"
            )
        if surveyor.scene is not self._shown:
            self._shown = surveyor.scene
            if self._shown and len(self._shown.points):
                self._draw(self._shown, results.settings.ground_cut_m)
            self.scene.present(self._shown is not None and len(self._shown.points) > 0)

    def _draw(self, scene: PlotScene, cut_m: float) -> None:
        grown, plot = scene.heights_m > cut_m, scene.plot
        top_m = float(np.percentile(scene.heights_m[grown], 95)) if grown.any() else cut_m
        canopy = dots(scene.points[grown])
        canopy["shade"] = scene.heights_m[grown] / max(top_m, 0.01)
        self._canopy.copy_from(canopy)
        self._soil.copy_from(dots(scene.points[~grown]))
        box = (BOX_EDGES + (0.5, 0, 0.5)) * (plot.length_m, plot.width_m, top_m)
        self._box.copy_from(lines(box))
        right = unit(np.cross(_TOWARD, _UP))
        across, high = (np.ptp(box @ way) for way in (right, np.cross(right, _TOWARD)))
        self.scene.look(box.mean(axis=0), _TOWARD, _UP, across, high)


def _biomass_in_words(traits: Row, biomass: FieldBiomass) -> str:
    names, lines = biomass.names, []
    if (grams := traits.get(names.value)) is not None:
        interval = f"90%: {traits[names.low]:,.0f} to {traits[names.high]:,.0f}"
        lines.append(f"{biomass.basis} biomass {grams:,.0f} g/m² ({interval})".strip().capitalize())
    elif biomass.is_on:
        lines.append("No biomass" if names.model in traits else "Biomass is not estimated yet")
    if (cut := traits.get(names.measured)) is not None:
        lines.append(f"Your cut: {cut:,.0f} g/m² {biomass.cuts_basis}")
    return "\n".join(lines)


def _lai_in_words(traits: Row) -> str:
    lai, low, high, own = (traits.get(f"lai{end}") for end in ("", "_low", "_high", "_measured"))
    if lai is not None:
        words = f"LAI {lai:.2f} (90%: {low:.2f} to {high:.2f})"
    elif low is not None:
        words = f"LAI at least {low:.2f}"
    else:
        words = "No LAI" if "lai_model" in traits else "LAI is not estimated yet"
    return words if own is None else f"{words}; yours {own:.2f}"
