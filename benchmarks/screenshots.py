"""Takes the manual's screenshots from the real window.

python -m benchmarks.screenshots
"""

from pathlib import Path

import numpy as np

from benchmarks.stage import window_and_demo

IMAGES = Path(__file__).parents[1] / "docs" / "images"
_FAR_CORNERS = ("108", -0.75), ("101", 0.75)

if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with window_and_demo() as (app, demo):
        app.drop(demo)
        app.press("N")
        app.settle()
        app.click_photo(640, 380)
        app.press("Return", "A")
        app.settle()
        app.click_row(app.window.ears.table, 2)
        app.zoom(app.window.ears.photo, (640, 330), 1)
        app.wait(lambda: app.window.session.background.idle)
        app.screenshot(IMAGES / "ears.png")

        app.press("Ctrl+2")
        app.click_row(app.window.field.table, 4)
        app.screenshot(IMAGES / "field.png")

        field = app.window.field
        app.choose(field.coloring, "Plots: Height (m)")
        app.open_tab(field.panel.views, "Growth")
        app.choose(field.panel.growth.by, "variety")
        app.screenshot(IMAGES / "season.png")

        app.choose(field.coloring, "Survey: colour")
        plots = app.project.plots
        corners = [plots["101"].corners()[3], plots["108"].corners()[0]]
        corners += [plots[plot].to_world(np.array([14.4, side])) for plot, side in _FAR_CORNERS]
        app.press("Ctrl+A", "Del", "G")
        app.click_map(*corners)
        app.type(app.tool.alleys, "1.2")
        app.tick(app.tool.serpentine)
        app.screenshot(IMAGES / "grid.png")
