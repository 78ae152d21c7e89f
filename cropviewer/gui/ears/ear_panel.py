"""The fragment and its completion side by side, with their numbers."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from cropviewer.core.arrays import Floats
from cropviewer.core.ears import EarMeasurement, EarResult, EarScene
from cropviewer.core.flags import FLAGS
from cropviewer.core.geometry import unit
from cropviewer.gui.scene3d import BOX_EDGES, Scene, dots, lines
from cropviewer.gui.theme import INFERRED, MEASURED, ON_BACKDROP, SELECTED
from cropviewer.gui.widgets import label, row, text_panel

_UP = np.array([0.0, -1.0, 0.0])


class EarPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.scene = Scene(panes=2)
        self._shown: EarScene | None = None
        layer = self.scene.layer
        self._fragment = layer(
            dots(BOX_EDGES), 0, 1, color=MEASURED, point_size=2.5, lighting=False
        )
        self._completion = layer(dots(BOX_EDGES), 1, color=INFERRED, point_size=2, lighting=False)
        self._box = layer(lines(BOX_EDGES), 1, color=ON_BACKDROP, lighting=False)
        self._axis = layer(lines(BOX_EDGES), 1, color=SELECTED, line_width=2, lighting=False)
        self.sizes, self.details = label(bold=True, wrap=True), text_panel(7)
        keys = (("Fragment: measured", MEASURED), ("Completion: inferred", INFERRED))
        titles = [QLabel(f"<span style='color:{c}'>●</span> {text}") for text, c in keys]
        for title in titles:
            title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(*titles, margin=5))
        layout.addWidget(self.scene, 1)
        layout.addWidget(self.sizes)
        layout.addWidget(self.details)

    def present(self, scene: EarScene | None, corrected: EarResult | None, otherwise: str) -> None:
        """The numbers are the `corrected` ones. The 3D views show the points as measured."""
        if corrected and corrected.measurement:
            lines = [
                *(f"⚠ {FLAGS[flag]}" for flag in corrected.flags),
                *_pose(corrected.measurement),
            ]
            lines += [f"Corrected: {corrected.correction}"] * bool(corrected.correction)
            mark = ", corrected" * bool(corrected.correction)
            self.sizes.setText(_sizes(corrected.measurement) + mark)
            self.details.setPlainText("\n".join(lines))
        else:
            self.sizes.setText("No size" if corrected else "")
            self.details.setPlainText(corrected.problem if corrected else otherwise)
        if scene is self._shown:
            return
        self._shown, ear = scene, scene.result.measurement if scene else None
        if scene and ear and scene.fragment is not None and scene.rings is not None:
            self._draw(ear, scene.fragment, scene.rings)
        self.scene.present(ear is not None)

    def _draw(self, ear: EarMeasurement, fragment: Floats, rings: Floats) -> None:
        center, rotation = np.array(ear.center_m), np.array(ear.rotation)
        box = BOX_EDGES * ear.box_m @ rotation.T
        tip, barb = 0.62 * ear.box_m[0], 0.05 * ear.box_m[0]
        barbs = [
            (tip - barb, barb * y / 2, barb * z / 2) for y, z in ((1, 0), (-1, 0), (0, 1), (0, -1))
        ]
        arrow = np.array(
            [end for start in [(-0.9 * tip, 0, 0), *barbs] for end in (start, (tip, 0, 0))]
        )
        between = (rings[1:] + rings[:-1]) / 2
        self._fragment.copy_from(dots(fragment - center))
        self._completion.copy_from(dots(np.concatenate([rings, between]).reshape(-1, 3) - center))
        self._box.copy_from(lines(box))
        self._axis.copy_from(lines(arrow @ rotation.T))
        # From a little to one side of the camera, so that the missing back shows.
        toward = unit(unit(center) + (-0.6, 0.2, 0))
        everything = np.vstack([box, arrow @ rotation.T])
        across = np.ptp(everything @ unit(np.cross(toward, _UP)))
        self.scene.look(np.zeros(3), toward, _UP, across, np.ptp(everything[:, 1]) * 1.1)


def _sizes(ear: EarMeasurement) -> str:
    return f"{1000 * ear.length_m:.0f} × {1000 * ear.width_m:.0f} mm, {1e6 * ear.volume_m3:.0f} cm³"


def _pose(ear: EarMeasurement) -> list[str]:
    (shortest, longest), (thinnest, widest) = 1000 * np.array(
        [ear.length_range_m, ear.width_range_m]
    )
    angles = f"Orientation {ear.orientation_deg:z.0f}°, pitch {ear.pitch_deg:z.0f}°"
    if ear.angle_from_vertical_deg is not None:
        angles += f", {ear.angle_from_vertical_deg:.0f}° from vertical"
    return [
        f"90% intervals {shortest:.0f}–{longest:.0f} × {thinnest:.0f}–{widest:.0f} mm; "
        f"{ear.hidden_fraction:.0%} hidden",
        angles,
        "Centre {:.3f}, {:.3f}, {:.3f} m".format(*ear.center_m),
    ]
