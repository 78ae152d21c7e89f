"""How the real window copes with 30 million points and 400 plots. It needs a display.

python -m benchmarks.field_window
"""

import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.interaction import Watch
from benchmarks.stage import window
from benchmarks.surveys import write_survey
from tests.window.driver import App


def frame_ms(app: App) -> float:
    view, times = app.window.field.map, []
    middle = np.array(view.place(view.rect().center().toPointF()))
    for step in range(40):
        started = time.perf_counter()
        view.center_on(tuple(middle + 3 * step / view.scale))
        view.repaint()
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def move_ms(app: App) -> float:
    """From a nudge of the selected plot until its row has traits again."""
    space, times = app.window.field, []
    app.click_map(space.map.outlines.plots[210].middle)
    for _ in range(10):
        started = time.perf_counter()
        app.press("Right")
        app.wait(lambda: not app.window.session.results.field.pending_plots())
        times.append(time.perf_counter() - started)
        app.settle()
    return 1000 * median(times)


def measure(app: App, scratch: Path) -> None:
    survey = write_survey(scratch, 30, bare=False)[0]
    app.window.session.open(scratch / "project", create=True)
    watch, started = Watch(app), time.perf_counter()
    app.drop(survey, scratch / "layout.csv")
    print(f"From the drop to every plot's traits: {time.perf_counter() - started:.1f} s")
    survey.unlink()
    print(f"From moving a plot to its traits, with the file deleted: {move_ms(app):.0f} ms")
    app.choose(app.window.field.coloring, "Plots: Height (m)")
    print(f"Longest pause of the window: {1000 * watch.pauses['']:.0f} ms")
    print(f"A frame of panning, all plots in view with a heat map: {frame_ms(app):.1f} ms")
    app.zoom(app.window.field.map, app.window.field.map.outlines.plots[210].middle, 7)
    app.pause(0.3)
    app.settle()
    print(f"The same, zoomed in, with names: {frame_ms(app):.1f} ms")


if __name__ == "__main__":
    with window() as (driver, folder):
        measure(driver, folder)
