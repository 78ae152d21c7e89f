from unittest import mock

from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox

from cropviewer.gui import dialogs
from cropviewer.project.store import Project
from tests.reports import read_page


def test_a_report_is_written_in_the_background_and_then_offered(app, tmp_path):
    command, out = app.window.commands["report"], tmp_path / "saison été.html"
    assert not command.isEnabled()
    Project.open(tmp_path / "north field", create=True).close()
    app.drop(tmp_path / "north field")
    with mock.patch.object(dialogs, "choose_new_file", return_value=out):
        command.trigger()
    assert [one.doing for one in app.window.session.background.activities] == ["Writing a report"]
    app.wait(lambda: app.window.findChild(QMessageBox))
    assert read_page(out).all("h1")[0].text == "north field"
    offer = app.window.findChild(QMessageBox)
    with mock.patch.object(QDesktopServices, "openUrl") as opened:
        offer.button(QMessageBox.Open).click()
    assert opened.call_args.args[0].toLocalFile() == out.as_posix()
