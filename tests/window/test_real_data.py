from PySide6.QtCore import Qt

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
