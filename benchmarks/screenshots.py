"""Takes the manual's screenshots from the real window.

python -m benchmarks.screenshots
"""

from pathlib import Path

from benchmarks.stage import window_and_demo

IMAGES = Path(__file__).parents[1] / "docs" / "images"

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
