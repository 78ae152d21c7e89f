from datetime import date
from unittest import mock

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from tests.saving import save, save_workbook
from tests.window.driver import LEFT


def opened(app):
    dialog = app.window.files.tables.cuts.dialog
    assert QTest.qWaitForWindowExposed(dialog)
    app.settle()
    return dialog


def pick(app, dialog, name, text):
    box = dialog.form.lists[name]
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())
    app.settle()


def press(app, button):
    QTest.mouseClick(button, LEFT)
    app.settle()


def test_cuts_are_imported_once_all_is_settled_and_can_be_taken_back(app, field, trial, tmp_path):
    one, two = (plot.id for plot in trial.plots[:2])
    rows = [
        ["Plot", "Variety", "Date", "Leaf weight (g)", "Weight (g)"],
        [one, "A", "02/07/2026", 40, 100],
        [two, "B", "02/07/2026", 50, 150],
        [two, "B", "02/08/2026", 60, 400],
        ["border", "B", "02/07/2026", 50, 120],
        [one, "A", "03/07/2026", "N/A", "N/A"],
    ]
    app.drop(field / "crop_2026-07-01.laz", field / "layout.csv")
    book = str(save_workbook(tmp_path, rows))
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(book, "")):
        app.window.commands["cuts"].trigger()
    dialog = opened(app)
    pick(app, dialog, "value_column", "Weight (g)")
    assert dialog.form.lists["unit"].currentText() == "grams in a cut"
    assert "02/07/2026 could be 7 February 2026 or 2 July 2026" in dialog.question.text()
    pick(app, dialog, "day_first", "day first")
    QTest.keyClicks(dialog.form.typed["area_m2"], "0,25")
    app.settle()
    assert not dialog.confirm.isEnabled() and "dry or fresh" in dialog.question.text()
    pick(app, dialog, "weight", "dry")
    for words in "4 cuts of 3 plots", "400 to 1,600 g/m²", "4.00 to 16.00 t/ha", "days: 2 of 4":
        assert words in dialog.summary.toPlainText()
    assert [row["line"] for row in dialog.left_out.rows] == [4, 5, 6]
    press(app, dialog.confirm)

    cuts = app.project.cuts["table.xlsx"]
    first = cuts.readings.rows[0]
    assert (cuts.weight, first.value, first.date) == ("dry", 400, date(2026, 7, 2))
    app.activate()
    app.press("Ctrl+Z")
    assert not app.project.cuts
    app.press("Ctrl+Y")

    # Fresh weights cannot join them, though their table can still be a field book.
    app.drop(save(tmp_path, f"plot,date,FW (t/ha)\n{one},2026-07-01,30\n"))
    dialog = opened(app)
    assert "cannot be pooled" in dialog.question.text() and not dialog.confirm.isEnabled()
    press(app, dialog.as_a_book)
    assert "table.csv" in app.project.books and list(app.project.cuts) == ["table.xlsx"]
    app.window.commands["remove_cuts"].trigger()
    assert not app.project.cuts
