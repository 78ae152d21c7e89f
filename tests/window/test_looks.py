"""What needs no data. benchmarks/screens.py looks at the rest, and at other scalings."""

from unittest import mock

import pytest
from PySide6.QtCore import QObject
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QTabWidget

from cropviewer.gui.models.advanced import Advanced
from cropviewer.gui.palettes import SystemTheme
from cropviewer.gui.widgets import button, column, label
from tests.window.driver import LEFT
from tests.window.looks import SMALLEST_ROOM, faint, misfits, switch_theme

TOOLS = "grid", "line", "adjust", "exclude", "units", "match", "sensor"
DIALOGS = "keys", "simulate_cuts", "simulate_flight", "cluster", "tie", "calipers", "scale"


@pytest.fixture(autouse=True)
def _theme(qapp):
    """It outlasts the test's windows, so that the next test starts light."""
    SystemTheme(keeper := QObject())
    yield
    switch_theme(dark=False)
    keeper.deleteLater()


def screens(app):
    """Shows each in turn, and gives its window."""
    window = app.window
    window.go_to("")
    yield window
    for name, page in window.workspaces.items():
        window.go_to(name)
        yield window
        if page is not window.models:
            yield from each_tab(window, page)
    for subject in range(window.models.subjects.count()):
        window.models.subjects.setCurrentIndex(subject)
        yield from each_tab(window, window.models.forms)
    window.go_to("Field")
    for tool in TOOLS:
        window.commands[tool].trigger()
        yield window
    window.field.tools.finish()
    window.go_to("Ears")
    for name in DIALOGS:
        window.commands[name].trigger()
        [dialog] = [one for one in window.findChildren(QDialog) if one.isVisible()]
        dialog.resize(dialog.size().boundedTo(SMALLEST_ROOM))
        yield dialog
        dialog.reject()
    for menu in window.menuBar().findChildren(QMenu):
        menu.show()
        yield menu
        menu.hide()


def each_tab(window, page):
    for tabs in filter(QTabWidget.isVisible, page.findChildren(QTabWidget)):
        for index in filter(tabs.isTabVisible, range(tabs.count())):
            tabs.setCurrentIndex(index)
            yield window


def test_screens_fit_a_small_laptop_and_stay_legible_when_the_theme_changes(app, tmp_path):
    window, found = app.window, []
    window.resize(SMALLEST_ROOM)
    window.session.open(tmp_path / "project", create=True)
    window.banner.tell("A problem takes a line of the window.")
    for advanced in window.findChildren(Advanced):
        advanced.fold.setChecked(True)
    for dark in (False, True):
        switch_theme(dark)
        assert (window.grab().toImage().pixelColor(600, 5).lightness() < 100) == dark
        for shown in screens(app):
            for _ in range(3):  # a layout passes a change on to its parent's in the next round
                QApplication.processEvents()
            found += misfits(shown, SMALLEST_ROOM) + faint(shown, shown.grab())
    assert not found, "\n".join(dict.fromkeys(found))


def test_a_fixed_colour_a_cut_label_and_a_tall_window_are_noticed(qtbot):
    inked, cut = label("Always black"), label("Far more words than there is room for")
    inked.setStyleSheet("color: black")
    cut.setFixedWidth(60)
    qtbot.addWidget(window := column(inked, cut, button("As it should be", print, "check")))
    window.setFixedSize(300, 700)
    window.show()
    assert not faint(window, window.grab())
    switch_theme(dark=True)
    [complaint] = faint(window, window.grab())
    assert "Always black" in complaint
    tall, short = misfits(window, SMALLEST_ROOM)
    assert "300 x 700" in tall and "Far more words" in short


def test_the_first_screen_leads_to_lai_only_once_a_survey_is_chosen(app, tmp_path):
    (survey := tmp_path / "maize.xyz").write_text("0 0 0\n1 0 0\n0 1 0\n1 1 1\n")
    for chosen in ([], [survey]):
        with mock.patch("cropviewer.gui.dialogs.choose_files", return_value=chosen):
            QTest.mouseClick(app.window.welcome.lai, LEFT)
        assert app.window.field.lai.isChecked() == bool(chosen)
        assert not app.problem
