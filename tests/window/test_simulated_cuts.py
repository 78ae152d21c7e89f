"""A simulated trial with cuts, from the first screen."""

import laspy
import pytest
from PySide6.QtTest import QTest

from cropviewer.simulate.maize.trial import MaizeTrial
from tests.window.driver import LEFT


def test_a_simulated_trial_opens_with_its_cuts_and_true_biomass(app):
    QTest.mouseClick(app.window.welcome.cuts, LEFT)
    dialog = app.front()
    for choice in dialog.crop, dialog.sensor:
        QTest.keyClicks(choice, choice.itemText(1)[0])
    assert (dialog.plots.value(), dialog.length.value()) == (600, 3)
    QTest.mouseClick(dialog.advanced.fold, LEFT)
    typed = {"plots": "3", "cuts": "2", "density": "100", "length": "2,5", "seed": "7"}
    for name, text in typed.items():
        app.fill(getattr(dialog, name), text)
    QTest.mouseClick(dialog.confirm, LEFT)
    app.wait(lambda: app.project.surveys or app.problem)
    app.settle()

    project, results = app.project, app.window.session.results
    assert project.folder.name == "simulated-maize-1"
    assert app.window.pages.currentWidget() is app.window.field
    assert (project.folder / "data" / "photos").is_dir()
    assert len(project.cuts["cuts.csv"].readings.rows) == 2
    trial = MaizeTrial(3, 2.5, seed=7)
    [survey], exact = project.surveys.values(), next(trial.ranges(trial.dates[-1])).harvests
    points = laspy.read(survey.files(project.folder).tiles[0]).header.point_count
    assert points == pytest.approx(100 * trial.area.width_m * trial.area.height_m, rel=0.25)
    for plot in project.plots.values():
        assert results.plot_row(survey, plot)["true_biomass_g_m2"] == exact[plot.id].biomass_g_m2
