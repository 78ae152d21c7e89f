"""Puts cameras and photos into the Field workspace."""

from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.field.map_view import MapView
from cropviewer.gui.field.photos.album import Album
from cropviewer.gui.field.photos.commands import CameraCommands
from cropviewer.gui.field.photos.marks import CameraMarks
from cropviewer.gui.field.photos.notice import CamerasNotice
from cropviewer.gui.field.photos.pane import PhotosPane
from cropviewer.gui.field.plot_panel import PlotPanel
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session


class FieldPhotos:
    def __init__(
        self,
        session: Session,
        surveyor: Surveyor,
        actions: Actions,
        map_: MapView,
        panel: PlotPanel,
    ) -> None:
        self.album = Album(session, surveyor)
        self.marks = CameraMarks(self.album, surveyor, map_)
        map_.overlays.append(self.marks.draw)
        self.commands = CameraCommands(session, surveyor, map_)
        showing = Command("show_cameras", "Show cameras on the map", self.marks.switch)
        actions.add("Field > Photos", *self.commands.commands(), showing)
        actions[showing.name].setCheckable(True)
        actions[showing.name].setChecked(True)
        self.notice = CamerasNotice(session, surveyor, self.commands.choose)
        self.pane = PhotosPane(session, surveyor, self.album, actions, then=map_)
        panel.views.addTab(self.pane, "Photos")
        self.commands.imported = lambda: panel.views.setCurrentWidget(self.pane)
