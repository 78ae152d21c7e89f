from unittest import mock

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QFileDialog

from cropviewer.formats.captures import write_capture
from tests.still_life import YELLOW, solid, still_life

PLACES = (170, 180), (320, 180), (470, 180)


def test_suggested_ears_are_exported_as_masks(app, tmp_path):
    ear = solid(-0.2, 0, 0.8, 0.05, 0.2), YELLOW
    write_capture(tmp_path / "captures", still_life("b", ear)[0])
    app.drop(tmp_path / "captures")
    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(tmp_path / "out")):
        app.window.commands["export_suggestions"].trigger()
    app.wait(lambda: not app.window.session.background.is_running("suggestions_out"))
    mask = np.array(Image.open(tmp_path / "out/b.png"))
    assert [mask[y, x] for x, y in PLACES] == [1, 0, 0] and not app.problem


def test_review_suggested_ears(app, tmp_path):
    ears = [(solid(x_m, 0, 0.8, 0.05, 0.2), YELLOW) for x_m in (-0.2, 0, 0.2)]
    for name, shown in (("a", ears), ("b", ears[:1])):
        write_capture(tmp_path / "captures", still_life(name, *shown)[0])
    app.drop(tmp_path / "captures")
    marker, photo, suggestions = app.marker, app.window.ears.photo, app.window.ears.suggestions

    def reviewed():
        """Where the suggestion under review is, once a person could have seen it."""
        app.pause(0.02)
        app.wait(lambda: marker.is_reviewing and marker.has_seen)
        [place] = [place for place in PLACES if marker.marking.mask.contains(*place)]
        return place

    # A click is answered while the search is on its way, and that ear is not suggested again.
    app.press("S")
    app.click_photo(*PLACES[0])
    app.press("Return")
    first = reviewed()
    assert len(suggestions.found) == 3
    assert len(suggestions.pending) == 2
    app.settle()
    assert marker.scene.result.measurement.length_m == pytest.approx(0.2, rel=0.06)
    app.press("Esc")
    second = reviewed()
    assert {first, second} == set(PLACES[1:])

    # A second Enter, before the next suggestion has been drawn, accepts nothing.
    app.press("Return")
    suggestions._follow()
    assert marker.is_reviewing
    app.press("Return", "W")
    assert (len(app.project.ears), len(app.project.rejected)) == (2, 0)
    assert reviewed() == first
    app.press("Ctrl+Z")
    assert (reviewed(), len(app.project.ears)) == (second, 1)
    app.press("W")
    assert reviewed() == first
    app.press("Ctrl+Z")
    assert (reviewed(), len(app.project.rejected)) == (second, 0)
    app.press("W")

    # Corrections are taken back one by one, down to the suggestion as it came.
    assert reviewed() == first
    app.press("E")
    app.click(photo, first)
    assert not marker.marking.mask.contains(*first)
    app.press("Ctrl+Z", "Backspace")
    assert reviewed() == first
    app.click(photo, first)
    app.press("Return", "C")
    corrected = app.project.ears["a#2"].marking.mask
    assert not corrected.contains(*first)
    assert corrected.contains(first[0], first[1] + 50)
    app.pause(0.02)
    assert "No suggestions are left" in app.window.ears.hint()

    # The next capture was searched ahead. A suggestion that is only looked at is never stored.
    app.wait(lambda: suggestions.scout.found("b") is not None)
    app.press("D")
    assert reviewed() == PLACES[0]
    app.press("S")
    assert not marker.marking.marks
    app.press("S")
    assert not app.window.session.background.is_running("suggest")
    assert reviewed() == PLACES[0]
    app.press("A")
    assert not app.problem
    app.reopen()
    assert (len(app.project.ears), len(app.project.drafts)) == (2, 0)
    [[rejected]] = app.project.rejected.values()
    assert rejected.contains(*second)
