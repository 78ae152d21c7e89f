"""Asks for a folder's camera and file names, showing how its files would pair up."""

from pathlib import Path

import numpy as np
from natsort import natsorted
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from cropviewer.core.capture import CaptureFiles
from cropviewer.core.errors import InputError, explain
from cropviewer.formats.captures import (
    CAMERA_FILE,
    CameraFile,
    Patterns,
    check_typed,
    pair_files,
    photo_size,
    pictures_in,
    read_camera,
    read_frame_with,
    write_camera,
)
from cropviewer.gui import dialogs
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import Choice, NumberBox, button, label, row
from cropviewer.workflows.rows import Row

_COLUMNS = (
    Column("capture", "Capture", 150),
    Column("color", "Photo", 220),
    Column("depth", "Depth"),
)
_UNITS = {
    "": "Choose…",
    "0.001": "millimetres",
    "0.0001": "tenths of a millimetre",
    "0.01": "centimetres",
    "1.0": "metres",
}
_ALSO_READ = "width", "height", "gravity"


class CameraDialog(QDialog):
    def __init__(self, folder: Path, out: Path, parent: QWidget) -> None:
        """It writes the camera's file to `out`."""
        super().__init__(parent)
        self._folder, self._out, self._pictures = folder, out, pictures_in(folder)
        self._camera: CameraFile | None = None
        self._read: CameraFile | None = None  # from a file, which may know more than the boxes
        self.setWindowTitle(f"Describe the captures in {folder.name}")
        self.resize(680, 520)
        self.color_names = QLineEdit(placeholderText="recognised by itself, or such as photo_*.jpg")
        self.depth_names = QLineEdit(placeholderText="recognised by itself, or such as range_*.png")
        self.lens = {
            name: NumberBox(maximum=99_999, decimals=3) for name in ("fx", "fy", "cx", "cy")
        }
        self.unit = Choice(self._refresh, letters=20)
        self.unit.offer(_UNITS)
        self.load = button("Read them from a file…", self._load)
        self.load.setToolTip(f"An {CAMERA_FILE}, or ROS's camera_info as YAML")
        self.load.setAutoDefault(False)
        self.preview, self.summary = RowsTable("No files pair up yet."), label(wrap=True)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        self.confirm = buttons.button(standard.Ok)
        form = QFormLayout()
        form.addRow("Photos", self.color_names)
        form.addRow("Depth files", self.depth_names)
        form.addRow(
            "In pixels", row(*(w for n, box in self.lens.items() for w in (label(n), box)), None)
        )
        form.addRow("Depth is in", row(self.unit, None, self.load))
        layout = QVBoxLayout(self)
        advice = "Give the intrinsics of the rectified photos, not those of a ZED's .conf file."
        if any(folder.rglob(CAMERA_FILE)):
            advice += f" They will be used in place of every {CAMERA_FILE} in this folder."
        layout.addWidget(label(advice, wrap=True))
        layout.addLayout(form)
        for widget in (self.preview, self.summary, buttons):
            layout.addWidget(widget)
        if out.exists():
            self._start_from(read_camera(out))
        for text in (self.color_names, self.depth_names):
            text.textChanged.connect(self._refresh)
        for box in self.lens.values():
            box.valueChanged.connect(self._refresh)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)
        self._refresh()

    def _load(self) -> None:
        if path := dialogs.choose_file(self, "Choose a camera's file", (".json", ".yaml", ".yml")):
            try:
                self._start_from(read_camera(path))
                self._refresh()
            except (InputError, OSError) as error:
                self.summary.setText(explain(error))

    def _start_from(self, camera: CameraFile) -> None:
        self._read, unit = camera, str(camera.depth_unit_m or "")
        self.color_names.setText(camera.color_files or self.color_names.text())
        self.depth_names.setText(camera.depth_files or self.depth_names.text())
        self.unit.offer(_UNITS | {unit: _UNITS.get(unit, f"steps of {unit} m")}, unit)
        for name, box in self.lens.items():
            box.setValue(getattr(camera, name))

    def _refresh(self) -> None:
        self._camera = None
        self.preview.fill(_COLUMNS, [], dict)
        try:
            self.summary.setText(self._describe())
        except InputError as error:
            self.summary.setText(str(error))
        self.confirm.setEnabled(self._camera is not None)

    def _describe(self) -> str:
        color, depth = self.color_names.text().strip(), self.depth_names.text().strip()
        pairs = pair_files(self._pictures, Patterns(color, depth) if color or depth else None)
        rows: dict[Path, Row] = {}
        for stem in natsorted(pairs, key=str):
            files = {kind: path.as_posix() for kind, path in pairs[stem].items()}
            rows[stem] = {"capture": stem.name, **files}
        self.preview.fill(_COLUMNS, list(rows), rows.__getitem__)
        whole = [stem for stem in rows if len(pairs[stem]) == 2]
        if not whole:
            some = ", ".join(path.as_posix() for path in self._pictures[:4])
            return f"Give the names, with * for what a photo and its depth share. Some: {some}."
        pair, paired = pairs[whole[0]], f"{len(whole)} of {len(rows)} captures have both files."
        lens = {name: box.value() for name, box in self.lens.items()}
        if not (self.unit.chosen and all(lens.values())):
            return f"{paired} Give fx, fy, cx, cy and the depth's unit."
        first = CaptureFiles(
            whole[0].name, self._folder / pair["color"], self._folder / pair["depth"], self._out
        )
        width, height = photo_size(first)
        names = {"color_files": color or None, "depth_files": depth or None}
        fields = {
            **lens,
            **names,
            "width": width,
            "height": height,
            "depth_unit_m": self.unit.chosen,
        }
        read = self._read.model_dump(include={*lens, *_ALSO_READ}) if self._read else {}
        as_read = bool(read) and all(abs(read[name] - lens[name]) < 0.001 for name in lens)
        camera = CameraFile.checked(fields | read if as_read else fields, "This camera")
        if not as_read:
            check_typed(camera, self._folder)
        depth_m, self._camera = read_frame_with(first, camera).depth_m, camera
        known = depth_m[np.isfinite(depth_m)]
        away = f"is mostly {np.median(known):.2f} m away" if len(known) else "has no depth"
        return f"{paired} The first is {width} × {height}, and {away}."

    def _save(self) -> None:
        try:
            if self._camera:
                write_camera(self._out, self._camera)
                self.accept()
        except (InputError, OSError) as error:
            self.summary.setText(explain(error))
