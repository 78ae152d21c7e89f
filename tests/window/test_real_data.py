import numpy as np
import pytest
from PySide6.QtCore import Qt

from cropviewer.formats.layouts import read_layout
from tests.accuracy import banana_error, check_apples, potato_correlation
from tests.conftest import read_csv


def click_all(app, folder):
    for prompt in read_csv(folder / "prompts.csv"):
        while app.marker.capture != prompt["capture"]:
            app.press("D")
            app.settle()
        place, photo = (float(prompt["x"]), float(prompt["y"])), app.window.ears.photo
        app.press("F")
        app.zoom(photo, place, 8)
        app.click_photo(*place, modifier=Qt.ControlModifier)
        app.press("Return")
    app.settle()


def test_banana_and_apples(app, real_data, tmp_path):
    app.drop(real_data / "captures/banana/captures")
    click_all(app, real_data / "captures/banana")
    app.export(tmp_path / "banana")
    assert abs(banana_error(read_csv(tmp_path / "banana/ears.csv"))) <= 0.08

    app.window.commands["remove_captures"].trigger()
    app.drop(real_data / "captures/apples/captures")
    app.choose(app.window.ears.shape, "Round fruit")
    click_all(app, real_data / "captures/apples")
    app.export(tmp_path / "apples")
    check_apples(read_csv(tmp_path / "apples/ears.csv"), real_data)


def test_potato_with_and_without_bare_soil(app, real_data, tmp_path):
    potato = real_data / "trials/potato"
    app.drop(potato / "potato_canopy.laz", potato / "potato_plot_endpoints.csv")
    app.export(tmp_path / "alone")
    assert potato_correlation(read_csv(tmp_path / "alone/plots.csv"), real_data) >= 0.5

    app.drop(potato / "potato_bare_soil.laz")
    app.choose(app.window.field.surveys.ground, "potato_bare_soil")
    assert app.window.field.surveyor.survey == "potato_canopy"
    app.export(tmp_path / "with")
    assert potato_correlation(read_csv(tmp_path / "with/plots.csv"), real_data) >= 0.55


class Counted:
    """Counts each drop, click, key, choice and typed field as one action of the user's."""

    def __init__(self, app):
        self._app, self.actions = app, 0

    def __getattr__(self, name):
        def act(*arguments, **options):
            self.actions += len(arguments) if name in ("press", "click_map") else 1
            self.actions += name in ("export", "choose")  # each opens something, then picks
            getattr(self._app, name)(*arguments, **options)
            self._app.settle()

        return act


@pytest.mark.parametrize("way", ["grid", "find"])
def test_the_potato_trial_is_laid_out_named_joined_and_exported(app, real_data, tmp_path, way):
    potato, user = real_data / "trials/potato", Counted(app)
    known = {plot.id: plot for plot in read_layout(potato / "potato_plot_endpoints.csv").plots}

    def corner(plot_id, end, side):
        return known[plot_id].to_world(np.array([4.2 * end, 0.45 * side]))

    user.drop(potato / "EX_DSM1.tif", potato / "EX_DSM0.tif")
    user.choose(app.window.field.surveys.ground, "EX_DSM0")
    if way == "grid":
        user.press("G")
        user.click_map(
            corner("14", 1, 1), corner("1", 1, -1), corner("113", 0, -1), corner("126", 0, 1)
        )
        user.type(app.tool.ranges, "9")
        user.type(app.tool.columns, "14")
        user.type(app.tool.alleys, "1.9")
        user.press("Return")
        user.drop(potato / "fieldMap.csv")
    else:
        user.press("P")
        user.press("Return")
        user.drop(potato / "fieldMap.csv")
        box = corner("14", 1, 1), known["70"].middle, corner("113", 0, -1)
        user.drag(app.window.field.map, *box, modifier=Qt.ShiftModifier)
        user.tick(app.tool.only)
    user.press("Return")
    user.drop(potato / "fieldData.csv")
    user.export(tmp_path)
    assert user.actions < 25

    assert app.project.plots.keys() == known.keys()
    for plot in app.project.plots.values():
        along, across = known[plot.id].to_local(np.array(plot.middle))
        assert (abs(along - 2.1) < 0.6, abs(across) < 0.3) == (True, True)
    rows = read_csv(tmp_path / "traits.csv")
    heights, yields = np.array([(row["height_m"], row["Yield"]) for row in rows], float).T
    assert np.corrcoef(heights, yields)[0, 1] > 0.55
