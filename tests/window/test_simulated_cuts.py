"""A simulated trial with cuts, from the first screen."""

from functools import partial

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from cropviewer.gui.simulation import trial_dialog
from cropviewer.simulate.maize.trial import MaizeTrial
from tests.window.driver import LEFT


def test_a_simulated_trial_opens_with_its_cuts_and_true_biomass(app, monkeypatch):
    small = partial(trial_dialog.make_biomass_project, plots=3, points_per_m2=100)
    monkeypatch.setattr(trial_dialog, "make_biomass_project", small)
    QTest.mouseClick(app.window.welcome.cuts, LEFT)
    dialog = QApplication.activeModalWidget()
    assert QTest.qWaitForWindowExposed(dialog)
    for choice in dialog.crop, dialog.sensor:
        QTest.keyClicks(choice, choice.itemText(1)[0])
    dialog.seed.setValue(7)
    QTest.mouseClick(dialog.simulate, LEFT)
    app.wait(lambda: app.project.surveys or app.problem)
    app.settle()

    project, results = app.project, app.window.session.results
    assert project.folder.name == "simulated-maize-1"
    assert app.window.pages.currentWidget() is app.window.field
    assert (project.folder / "data" / "photos").is_dir()
    assert len(project.cuts["cuts.csv"].readings.rows) == 3
    trial = MaizeTrial(3, seed=7)
    [survey], exact = project.surveys.values(), next(trial.ranges(trial.dates[-1])).harvests
    for plot in project.plots.values():
        assert results.plot_row(survey, plot)["true_biomass_g_m2"] == exact[plot.id].biomass_g_m2
