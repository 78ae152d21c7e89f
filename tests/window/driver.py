"""Works the real window with mouse and keys. The tests, benchmarks and screenshots share it."""

import time
from unittest import mock

from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from cropviewer.gui.stepwise import Stepwise
from cropviewer.gui.window import MainWindow

LEFT, RIGHT, MIDDLE = Qt.LeftButton, Qt.RightButton, Qt.MiddleButton


class App:
    def __init__(self):
        self.start()

    def start(self):
        self.window = MainWindow()
        self.window.present()
        self.activate()

    def activate(self):
        self.window.activateWindow()
        assert QTest.qWaitForWindowActive(self.window)

    def front(self):
        """The dialog that has just opened, with the keys."""
        self.wait(QApplication.activeModalWidget)
        dialog = QApplication.activeModalWidget()
        assert QTest.qWaitForWindowExposed(dialog)
        dialog.activateWindow()
        assert QTest.qWaitForWindowActive(dialog)
        return dialog

    def close(self):
        self.window.close()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.DeferredDelete)

    def reopen(self):
        folder = self.project.folder
        self.close()
        self.start()
        self.drop(folder)
        return self

    @property
    def project(self):
        return self.window.session.project

    @property
    def marker(self):
        return self.window.ears.marker

    @property
    def tool(self):
        return self.window.field.tools.active

    @property
    def problem(self):
        return self.window.banner.text.text() if self.window.banner.isVisible() else ""

    def wait(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"Timed out. {self.problem}"
            self.pause(0.002)

    def pause(self, seconds):
        """Lets the window work. QTest's own wait would keep the workers' threads from running."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.turn()
            time.sleep(0.001)

    def turn(self):
        QApplication.processEvents()

    def settle(self):
        """Waits for everything except SAM's own preparations."""
        background = self.window.session.background
        slots = ["scan", "photo", "mask", "scene", "survey", "plot", "detail", "demo", "export"]
        slots += ["table", "find", "snap", "units", "layout", "sweep"]
        slots += self.window.files.recomputers
        while True:
            self.wait(lambda: not any(map(background.is_running, slots)))
            self.pause(0.03)
            if not any(map(background.is_running, slots)) and not self._starts_a_job():
                return

    def _starts_a_job(self):
        """A quiet moment may be only the gap between a job and the one that its answer starts."""
        requests = self.window.session.background._requests
        before = set(requests.values())
        for _ in range(3):
            self.turn()
        return bool(set(requests.values()) - before) or self.is_reading()

    def is_reading(self):
        homes = self.window, self.window.session
        return any(steps.is_busy for home in homes for steps in home.findChildren(Stepwise))

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(600, 300), Qt.CopyAction, data, LEFT, Qt.NoModifier)
            QApplication.sendEvent(self.window, event)
        self.settle()

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))

    def type(self, box, text, then="Return"):
        QTest.mouseClick(box, LEFT)
        box.setFocus()
        self.press("Ctrl+A")
        QTest.keyClicks(box, text)
        self.press(then)

    def fill(self, box, text):
        """In a dialog, which Enter would close."""
        self.type(box, text, then="Tab")

    def choose(self, combo, text):
        combo.showPopup()
        view = combo.view()
        view.setCurrentIndex(view.model().index(combo.findText(text), 0))
        QTest.keyClick(view, Qt.Key_Return)
        self.activate()
        self.settle()

    def click(self, canvas, place, button=LEFT, modifier=Qt.NoModifier):
        QTest.mouseClick(canvas, button, modifier, canvas.point(place).toPoint())

    def drag(self, canvas, *places, button=LEFT, modifier=Qt.NoModifier):
        points = [canvas.point(place).toPoint() for place in places]
        QTest.mousePress(canvas, button, modifier, points[0])
        for point in points[1:]:
            QTest.mouseMove(canvas, point)
        QTest.mouseRelease(canvas, button, Qt.NoModifier, points[-1])

    def zoom(self, canvas, place, notches):
        at, turn = canvas.point(place), QPoint(0, 120 * notches)
        wheel = QWheelEvent(
            at, at, QPoint(), turn, Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
        )
        QApplication.sendEvent(canvas, wheel)

    def click_row(self, table, row):
        index = table.model().index(row, 0)
        table.scrollTo(index)
        QTest.mouseClick(table.viewport(), LEFT, Qt.NoModifier, table.visualRect(index).center())
        self.settle()

    def click_photo(self, x, y, **options):
        self.click(self.window.ears.photo, (x, y), **options)
        self.wait_for_mask()

    def wait_for_mask(self):
        self.wait(lambda: not self.marker.marking.waits_for_sam or self.marker.sam.unavailable)

    def paint(self, *places):
        self.press("B")
        self.drag(self.window.ears.photo, *places)

    def tick(self, box):
        QTest.mouseClick(box, LEFT, Qt.NoModifier, QPoint(8, box.height() // 2))

    def open_tab(self, tabs, title):
        bar = tabs.tabBar()
        [index] = [index for index in range(bar.count()) if bar.tabText(index) == title]
        QTest.mouseClick(bar, LEFT, Qt.NoModifier, bar.tabRect(index).center())
        self.settle()

    def click_map(self, *places, **options):
        for place in places:
            self.click(self.window.field.map, place, **options)
        self.settle()

    def export(self, folder):
        with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(folder)):
            self.press("Ctrl+E")
        self.settle()

    def screenshot(self, path):
        self.pause(0.5)
        shown = QApplication.activeModalWidget() or self.window
        shown.screen().grabWindow(shown.winId()).save(str(path))
