"""Asks what the user knows that can give a survey its scale."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout, QGroupBox, QLineEdit

from cropviewer.core.builds import BuildOptions, BuildPlan, Quality
from cropviewer.core.control import Control, KnownDistance
from cropviewer.core.errors import InputError, explain
from cropviewer.core.shots import Lens
from cropviewer.gui import dialogs
from cropviewer.gui.photos.marking_dialog import MarkingDialog
from cropviewer.gui.photos.spots import ControlSpots, DistanceSpots, Spots
from cropviewer.gui.session import Session
from cropviewer.gui.status import Banner
from cropviewer.gui.widgets import button, row, shrinking_label, text_panel, typed_number
from cropviewer.project.mark_edits import marks_of
from cropviewer.project.photo_sets import BuildOrder, End, PhotoMarks
from cropviewer.workflows.photo_marking import Guide
from cropviewer.workflows.photo_project import Found


class ScaleForm(QGroupBox):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__("How heights get their scale")
        self._session, self._banner, self._key = session, banner, ""
        self._found: Found | None = None
        self._lens: Lens | None = None
        self.calibration_file = ""
        self.usual = text_panel(2)
        self.by_calibration = QCheckBox("A calibration of the camera")
        self.by_height = QCheckBox("The flying height (m)")
        self.by_control = QCheckBox("Control points")
        self.by_distance = QCheckBox("A known distance (m)")
        self.choose = button("Choose…", self._choose_calibration)
        self.flying_height, self.distance = QLineEdit(), QLineEdit()
        self.mark_control = button("Mark them…", partial(self._mark, ControlSpots))
        self.mark_ends = button("Mark its ends…", partial(self._mark, DistanceSpots))
        self.lens, self.recorded, self.points, self.ends = (shrinking_label() for _ in range(4))
        grid = QGridLayout(self)
        grid.addWidget(self.usual, 0, 0, 1, 3)
        grid.setColumnStretch(2, 1)
        lines = (
            (self.by_calibration, self.choose, self.lens),
            (self.by_height, self.flying_height, self.recorded),
            (self.by_control, self.mark_control, self.points),
            (self.by_distance, self.distance, row(self.mark_ends, self.ends, grow=self.ends)),
        )
        for line, widgets in enumerate(lines, start=1):
            widgets[1].setFixedWidth(7 * self.fontMetrics().height())
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, line, place)
        for box, tick in (self.flying_height, self.by_height), (self.distance, self.by_distance):
            box.textEdited.connect(lambda text, tick=tick: tick.setChecked(bool(text)))

    def fill(self, key: str, found: Found, last: BuildOrder | None) -> None:
        """With what the flight's `last` build was told."""
        self._key, self._found, plan = key, found, found.plans["full"]
        self.usual.setPlainText(_by_default(plan))
        noted = plan.recorded_height_m
        drone = f" The drone noted {noted:.1f} m above take-off." if noted else ""
        self.recorded.setText(f"Above the soil.{drone}")
        options = last.options if last else BuildOptions()
        if last and options.calibration:
            self._use_calibration(last.calibration_file, options.calibration)
        for box, tick, metres in (
            (self.flying_height, self.by_height, options.flying_height_m),
            (self.distance, self.by_distance, options.distance and options.distance.metres),
        ):
            box.setText(f"{metres:g}" if metres else "")
            tick.setChecked(bool(metres))
        if not last:
            self.by_distance.setChecked("scale" in plan.needs)
        self.by_control.setChecked(bool(options.control or not last and self._usable_points()))
        self._count_marks()

    def options(self, quality: Quality) -> BuildOptions:
        if self.by_calibration.isChecked() and not self._lens:
            raise InputError("Choose the calibration's file, or clear its box.")
        height = self.by_height.isChecked()
        return BuildOptions(
            quality,
            self._lens if self.by_calibration.isChecked() else None,
            _metres(self.flying_height, "the flying height") if height else None,
            self._control() if self.by_control.isChecked() else None,
            self._distance() if self.by_distance.isChecked() else None,
        )

    def _control(self) -> Control:
        if not self._usable_points():
            raise InputError("Mark a control point in two photos or more, or clear their box.")
        return marks_of(self._session.project, self._key).control

    def _distance(self) -> KnownDistance:
        metres = _metres(self.distance, "the known distance")
        if not all(map(_is_marked, ends := marks_of(self._session.project, self._key).ends)):
            raise InputError("Mark each end of the known distance in two photos or more.")
        return KnownDistance(*ends, metres)

    def _usable_points(self) -> int:
        points = marks_of(self._session.project, self._key).control.points
        return sum(_is_marked(point.marks) for point in points)

    def _count_marks(self) -> None:
        marks = marks_of(self._session.project, self._key)
        count, ends = len(marks.control.points), sum(map(_is_marked, marks.ends))
        marked = f"{self._usable_points()} of {count} are marked in two photos or more."
        self.points.setText(marked if count else "Targets whose coordinates you know.")
        self.ends.setText(("", " One end is marked.", " Both ends are marked.")[ends])

    def _mark(self, kind: type[Spots]) -> None:
        if self._found:
            session = self._session
            guide = Guide.of(session.project, self._key, self._found.roll)
            before = marks_of(session.project, self._key)
            dialog = MarkingDialog(session, kind(session, self._key, guide), self)
            dialog.finished.connect(lambda: self._marked(before))
            dialog.open()

    def _marked(self, before: PhotoMarks) -> None:
        """What the user has just marked, they mean to use."""
        marks = marks_of(self._session.project, self._key)
        if marks.control != before.control:
            self.by_control.setChecked(bool(self._usable_points()))
        if marks.ends != before.ends:
            self.by_distance.setChecked(any(marks.ends))
        self._count_marks()

    def _choose_calibration(self) -> None:
        from cropviewer.formats.calibrations import CALIBRATION_SUFFIXES, read_calibration

        if path := dialogs.choose_file(self, "Choose a calibration", CALIBRATION_SUFFIXES):
            self._banner.hide()
            try:
                self._use_calibration(path.name, read_calibration(path))
            except (InputError, OSError) as error:
                self._banner.tell(explain(error))

    def _use_calibration(self, file: str, lens: Lens) -> None:
        self._lens, self.calibration_file = lens, file
        self.lens.setText(f"{file}: a focal length of {lens.fx:,.1f} px")
        self.by_calibration.setChecked(True)


def _is_marked(end: End) -> bool:
    return isinstance(end, str) or len(end) > 1


def _metres(box: QLineEdit, what: str) -> float:
    if not (text := box.text().strip().removesuffix("m")):
        raise InputError(f"Type {what} in metres, or clear its box.")
    return typed_number(text)


def _by_default(plan: BuildPlan) -> str:
    if "focal_length" in plan.needs:
        more = "both a flying height and a known distance" if "scale" in plan.needs else ""
        return (
            "The photos do not say their focal length, on which heights depend. Give a "
            f"calibration, or {more or 'the flying height'}."
        )
    if "scale" in plan.needs:
        return (
            "The photos have no GPS, so nothing gives their scale. Give a distance that you have "
            "measured on the ground, or else control points or the flying height."
        )
    return (
        f"From the photos' GPS and their own focal length: {plan.focal_px:,.0f} px, by "
        f"{plan.focal_from}. To make heights surer, tick whatever else you know."
    )
