"""The Photos tab: the selected plot's photos, best first."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QHBoxLayout,
    QListView,
    QListWidget,
    QListWidgetItem,
    QToolButton,
    QWidget,
)

from cropviewer.gui.actions import Actions
from cropviewer.gui.field.pane import Pane
from cropviewer.gui.field.photos.album import Album
from cropviewer.gui.field.photos.picture import PlotPicture, thumbnail
from cropviewer.gui.field.photos.rule_form import RuleForm
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.theme import BACKDROP
from cropviewer.gui.widgets import label, row, shrinking_label, tool_button
from cropviewer.photos.plot_photos import Sighting
from cropviewer.workflows.field_photos import Outlined, PlotPhotos, outlined

LARGE, THUMBNAILS = "plot's photo", "thumbnails"
_SMALL, _LARGE_PX = QSize(56, 48), 900
_NO_CAMERAS = (
    "This survey has no cameras. Import them from COLMAP, ODM, OpenSfM, Metashape or Pix4D to see "
    "each plot's photos."
)


class PhotosPane(Pane):
    def __init__(
        self, session: Session, surveyor: Surveyor, album: Album, actions: Actions, then: QWidget
    ) -> None:
        """`then` gets the keys back after a number is typed."""
        super().__init__(session, surveyor)
        self.album = album
        self._listed: PlotPhotos | None = None
        self._enlarged: Sighting | None = None
        self.count, self.caption = label(bold=True), shrinking_label()
        self.picture, self.strip, self.rule = PlotPicture(), _strip(), RuleForm(session, then)
        self.rule.hide()
        self.ruling = QToolButton()
        self.ruling.setText("Rule")
        self.ruling.setCheckable(True)
        self.ruling.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ruling.setToolTip("Which photos count as a plot's")
        self.ruling.toggled.connect(self.rule.setVisible)
        self.importing = tool_button(actions["cameras"])
        self.exporting = tool_button(actions["export_views"])
        self.buttons = QHBoxLayout()  # for what else can be done with a plot's photos
        self.buttons.setContentsMargins(0, 0, 0, 0)
        self.buttons.addWidget(self.exporting)
        self._foot = QWidget()
        self._foot.setLayout(self.buttons)
        self._foot.hide()
        self._head = row(self.count, None, self.ruling)
        parts = self._head, self.rule, self.picture, self.caption, self.strip
        self.arrange(*parts, row(self.importing, self._foot, None), grow=self.picture)
        self.strip.currentRowChanged.connect(album.choose)
        album.changed.connect(self.follow)

    def fill(self) -> None:
        album, background = self.album, self.session.background
        photos, seen = album.photos, album.chosen
        self.importing.setVisible(photos is None)
        for widget in self._head, self.caption, self.strip, self._foot:
            widget.setVisible(photos is not None)
        self.rule.setVisible(photos is not None and self.ruling.isChecked())
        if photos:
            some = f"{len(album.sightings)} of " * bool(album.found)
            self.count.setText(f"{some}{len(photos.flight.shots):,} photos")
        if album.found is not self._listed:
            self._list()
        if seen is not self._enlarged or seen is None:
            self._enlarged = seen
            background.drop(LARGE)
            self.caption.setText(_in_words(seen) if seen else "")
            self.picture.say("" if seen else self._why_none())
            if seen and (work := self._reading(seen, _LARGE_PX, whole=True)):
                show, say = self.picture.show_photo, self.picture.say
                background.run("photos", work, show, lambda f: say(f.message), slot=LARGE)

    def _why_none(self) -> str:
        album = self.album
        if album.problem or not album.photos:
            return album.problem or _NO_CAMERAS
        if not self.surveyor.plot:
            return "Draw or select a plot to see its photos."
        if not album.found:
            return ""
        if not album.found.box:
            return "The survey has no points in this plot."
        return "The rule takes no photo for this plot. Press Rule to loosen it."

    def _list(self) -> None:
        self._listed, blank = self.album.found, QPixmap(_SMALL)
        blank.fill(QColor(BACKDROP))
        with QSignalBlocker(self.strip):
            self.strip.clear()
            for seen in self.album.sightings:
                item = QListWidgetItem(self.strip)
                item.setIcon(_icon(blank))
                item.setSizeHint(_SMALL + QSize(6, 6))
                item.setToolTip(_in_words(seen))
                item.setSelected(seen is self.album.chosen)
        self.session.background.drop(THUMBNAILS)
        self._ask_thumbnail(0)

    def _ask_thumbnail(self, index: int) -> None:
        """One at a time, so that a large photo never waits for more than one."""
        sightings = self.album.sightings if self.album.found is self._listed else ()
        if index >= len(sightings):
            return

        def show(photo: Outlined) -> None:
            self.strip.item(index).setIcon(
                _icon(thumbnail(photo, _SMALL, self.devicePixelRatioF()))
            )
            self._ask_thumbnail(index + 1)

        if work := self._reading(sightings[index], 2 * _SMALL.width(), whole=False):
            self.session.background.run(
                "photos", work, show, lambda _: self._ask_thumbnail(index + 1),
                slot=THUMBNAILS, rank=2,
            )  # fmt: skip

    def _reading(self, seen: Sighting, side_px: int, whole: bool) -> "partial[Outlined] | None":
        photos, box = self.album.photos, self.album.found and self.album.found.box
        if not (photos and box):
            return None
        side_px = round(side_px * self.devicePixelRatioF())
        return partial(outlined, photos.folder, seen.shot, box, side_px, whole)


def _strip() -> QListWidget:
    strip = QListWidget()
    strip.setFlow(QListView.Flow.LeftToRight)
    strip.setIconSize(_SMALL)
    strip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    strip.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    strip.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    strip.setFixedHeight(_SMALL.height() + 10 + strip.horizontalScrollBar().sizeHint().height())
    return strip


def _icon(picture: QPixmap) -> QIcon:
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)  # or it would be tinted
    return icon


def _in_words(seen: Sighting) -> str:
    return f"{seen.share:.0%} in view, {seen.angle_deg:.0f}° from above: {seen.shot.photo}"
