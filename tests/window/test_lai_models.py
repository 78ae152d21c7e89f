import inspect
import math
from unittest import mock

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from cropviewer.gui.simulation.designer import CanopyDesigner
from cropviewer.learning.cards import shipped_model
from cropviewer.workflows.lai_models import train_lai
from tests.maize import maize_trial
from tests.window.driver import LEFT


@pytest.fixture(autouse=True)
def _eager(monkeypatch):
    monkeypatch.setattr("cropviewer.gui.background._LONG_JOB_NICENESS", 0)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.Yes)


def click(button, file=None):
    assert button.isVisible() and button.isEnabled()
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(file), "")):
        QTest.mouseClick(button, LEFT)


def open_lai_models(app):
    app.press("Ctrl+3")
    bar = app.window.models.subjects
    QTest.mouseClick(bar, LEFT, pos=bar.tabRect(1).center())
    return app.window.models


def listed(models):
    return [(row["subject"], row["origin"], bool(row["used"])) for row in models.table.rows]


def test_from_readings_to_a_better_model_in_use(app, shared_folder, tmp_path):
    trial, table = maize_trial(shared_folder), tmp_path / "mine.csv"
    # No model of simulated maize can know that this crop has twice the leaf and more.
    readings = {plot: round(2 * lai + 1, 2) for plot, lai in trial.lai.items()}
    lines = [f"{plot},{lai}" for plot, lai in readings.items()]
    table.write_text("\n".join(["plot_id,lai", *lines, "999,2"]))

    def error():
        misses = [row["lai"] - readings[row["plot_id"]] for row in app.window.field.table.rows]
        return math.sqrt(np.mean(np.square(misses)))

    app.drop(trial.airborne, trial.layout)
    models = open_lai_models(app)
    form, view, tuner = models.lai.readings, models.lai.standings, models.lai.tuner
    assert "Import the LAI" in form.about.toPlainText() and not form.start.isEnabled()
    click(form.add, table)
    app.settle()
    before = error()
    app.choose(form.effort, form.effort.itemText(1))
    click(form.start)
    app.wait(lambda: tuner.tuning or not tuner.is_running)
    assert [row["standing"] for row in view.table.rows[-2:]] == ["To come…"] * 2
    click(form.stop)

    rows = {row["title"]: row for row in view.table.rows}
    assert list(rows) == ["The date's mean", "Simulated only", "Recalibrated", "Fine-tuned"]
    assert rows["Simulated only"]["rmse"] == pytest.approx(before, abs=0.01)
    assert rows["Recalibrated"]["standing"] == "Winner"
    assert "mine.csv, line 26: The layout has no plot 999" in view.words.toPlainText()
    x, y = view.chart.axes.listDataItems()[-1].getData()
    assert sorted(x) == sorted(readings.values())
    assert np.sqrt(np.mean((y - x) ** 2)) == pytest.approx(rows["Recalibrated"]["rmse"])

    app.press("Ctrl+Z")  # the readings
    assert not view.use.isVisible() and "Out of date" in view.state.text()
    app.press("Ctrl+Y")
    click(view.use)
    app.wait(lambda: not tuner.is_running)
    app.settle()
    assert error() < before / 2
    assert listed(models) == [
        ("Airborne LiDAR", "cropviewer", False),
        ("Tripod LiDAR", "cropviewer", True),
        ("Airborne LiDAR", "this project", True),
    ]
    assert "Against the readings" in models.card.toPlainText()
    app.press("Ctrl+Z")
    app.settle()
    assert error() == before and view.use.isVisible()


def test_an_added_model_is_offered_only_for_its_own_subject(app, tmp_path):
    app.window.session.open(tmp_path / "project", create=True)
    app.press("Ctrl+3")
    models = app.window.models
    ears, ear_model = listed(models), app.window.session.results.model_path
    click(models.add, shipped_model("lai-tripod"))
    assert models.subject is models.lai
    click(models.use)
    assert [used for *_, used in listed(models)] == [True, False, True]
    assert app.project.settings.lai_model("tripod") and not app.project.settings.lai_model(
        "airborne"
    )
    assert app.window.session.results.model_path == ear_model
    click(models.use)  # which now stops using it
    assert [used for *_, used in listed(models)] == [True, True, False]

    click(models.add, shipped_model("round"))
    assert listed(models) == [*ears, (ears[1][0], "this project", False)]
    assert len(listed(open_lai_models(app))) == 3

    click(models.add, shipped_model("lai-airborne"))
    click(models.use)
    app.click_row(models.table, 0)
    for folder in "other", "project":
        app.window.session.open(tmp_path / folder, create=True)
    open_lai_models(app)
    assert models.use.text() == "Stop using it"  # the project's own model is the one shown


def test_training_is_ordered_in_the_users_words_and_outlasts_the_window(app, tmp_path):
    (plants := tmp_path / "plants.csv").write_text("stage,height_cm\nV7,60\nV7,75\n")
    app.window.session.open(tmp_path / "project", create=True)
    models = open_lai_models(app)
    form = models.lai.simulation
    app.open_tab(models.forms.currentWidget(), "Train on simulation")
    with mock.patch.object(CanopyDesigner, "_grow"):
        click(form.design)
    models.findChild(CanopyDesigner).reject()
    app.activate()
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(plants), "")):
        app.choose(form.plants, "Like a table of measured plants…")
    app.wait(lambda: form.plants.currentText() == "Like those of plants.csv")
    click(form.advanced.fold)
    app.type(form.scenes, "10")
    app.choose(form.scanner, "Tripod LiDAR")
    click(form.train)

    app.reopen()
    app.press("Ctrl+3")
    with mock.patch.object(app.window.session.background, "run") as run:  # it would take minutes
        click(app.window.models.training.resume)
    work = run.call_args.args[1]
    asked = inspect.signature(train_lai).bind(**work.keywords).arguments
    assert work.func is train_lai and asked["out"].parent == app.project.models
    assert [asked[name] for name in ("scanner", "scenes", "plants", "against")] == [
        "tripod",
        10,
        plants,
        shipped_model("lai-tripod"),
    ]
