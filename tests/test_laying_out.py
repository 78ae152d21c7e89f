from dataclasses import replace

import numpy as np
import pytest

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.shift import Shift
from cropviewer.plots.layouts import Adjustment, Division, grid_between, repeat_in, split_line
from cropviewer.plots.naming import Orientation, name_from_map, next_plot_id, numbered

CORNERS = [(0, 0), (6, 0), (6, 9), (0, 9)]
MAP = [["a", "b", "c"], ["d", "e", "f"]]


def grid(corners=CORNERS, ranges=2, columns=3, **options):
    laid = grid_between(corners, Division(ranges, (1,)), Division(columns))
    return numbered(laid, **{"first": "1", "serpentine": False} | options)


def turned(degrees):
    return [Shift(500_000, 5_800_000, degrees).of_plot(plot) for plot in grid()]


def test_a_line_is_split_with_its_alleys():
    plots = numbered(split_line((0, 0), (0, 14), Division(3, (1,)), 2), "A-08", False)
    assert plots == [
        Plot("A-08", (0, 0), (0, 4), 2),
        Plot("A-09", (0, 5), (0, 9), 2),
        Plot("A-10", (0, 10), (0, 14), 2),
    ]


def test_a_grid_is_numbered_plainly_as_a_serpent_or_by_hundreds():
    assert grid()[4] == Plot("5", (3, 5), (3, 9), 2)
    assert [plot.middle[0] for plot in grid(serpentine=True)] == [1, 3, 5, 5, 3, 1]
    assert [p.id for p in grid(first="101", hundreds=True)][2:4] == ["103", "201"]


def test_wheel_tracks_repeat_across_a_grid():
    [plots] = grid_between(
        [(0, 0), (9.5, 0), (9.5, 4), (0, 4)], Division(1), Division(6, (0, 0, 0.5))
    )
    assert [plot.middle[0] for plot in plots] == [0.75, 2.25, 3.75, 5.75, 7.25, 8.75]
    assert {plot.width_m for plot in plots} == {1.5}


def test_corners_may_be_clicked_like_a_z():
    assert grid([CORNERS[index] for index in (0, 1, 3, 2)]) == grid()


@pytest.mark.parametrize("degrees", [37, 90, -120])
def test_a_turned_grid_keeps_its_direction_when_resized(degrees):
    move = Shift(500_000, 5_800_000, degrees)
    plots = Adjustment(length_m=3, width_m=1).of(grid(move.of_points(np.array(CORNERS)).tolist()))
    for plot, upright in zip(plots, grid(), strict=True):
        x, y = upright.middle
        expected = move.of_points(np.array([(x, y - 1.5), (x, y + 1.5)]))
        assert np.array([plot.start, plot.end]) == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize(
    "corners", [[(0, 0), (6, 0), (12, 0), (18, 0)], [(0, 0), (6, 0), (6, 0.5), (0, 0.5)]]
)
def test_a_grid_never_collapses_into_a_line(corners):
    with pytest.raises(InputError):
        grid(corners)


def test_plots_turn_as_one_and_are_trimmed_each_alone():
    first, *_, last = Adjustment(east_m=1, turn_deg=180, trim_end_m=0.5, trim_sides_m=0.25).of(
        grid()
    )
    assert (first, last) == (Plot("1", (6, 9), (6, 5.5), 1.5), Plot("6", (2, 4), (2, 0.5), 1.5))
    with pytest.raises(InputError, match="nothing of plot 1"):
        Adjustment(trim_start_m=3, trim_end_m=3).of(grid())


def test_an_area_repeats_at_the_same_end_of_plots_drawn_either_way():
    home, other = grid()[:2]
    backwards = replace(other, start=other.end, end=other.start)
    [area] = repeat_in(Plot("", (0.5, 0), (0.5, 1), 1), home, [backwards])
    assert area.middle == (2.5, 0.5)


@pytest.mark.parametrize("degrees", [0, 30, -40, 170])
def test_a_field_map_is_read_north_up(degrees):
    plots = turned(degrees)
    ids = name_from_map(plots, MAP, Orientation()).ids
    assert "".join(ids.values()) == ("cbafed" if degrees == 170 else "defabc")


def test_a_field_map_is_flipped_or_turned_only_when_asked():
    assert (
        "".join(name_from_map(grid(), MAP, Orientation(from_south=True)).ids.values()) == "abcdef"
    )
    assert "".join(name_from_map(grid(), MAP, Orientation(from_east=True)).ids.values()) == "fedcba"
    with pytest.raises(InputError, match="Turn the map"):
        name_from_map(turned(90), MAP, Orientation())
    assert (
        "".join(name_from_map(turned(90), MAP, Orientation(turned=True)).ids.values()) == "fedcba"
    )


def test_a_guard_row_never_shifts_the_names_by_one():
    with pytest.raises(
        InputError, match="2 lines of 3, but the plots lie 2 from north to south and 4"
    ):
        name_from_map(grid(columns=4), MAP, Orientation())


def test_missing_plots_and_fillers_keep_the_others_in_place():
    plots = [plot for plot in grid() if plot.id != "5"]
    naming = name_from_map(plots, [["fill", "b", "c"], ["", "e", "fill"]], Orientation())
    assert naming.ids == {"2": "e", "3": "fill 2", "4": "fill 1", "6": "c"}
    assert naming.unplaced == ["b"]
    with pytest.raises(InputError, match="plot 7 twice"):
        name_from_map(grid(), [["7", "8", "9"], ["1", "2", "7"]], Orientation())


@pytest.mark.parametrize("askew_m", [0.9, 1.5, 2, 2.6])
def test_a_trial_sown_askew_is_named_range_by_range(askew_m):
    plots = [Shift(askew_m * (plot.start[1] > 1)).of_plot(plot) for plot in grid()]
    assert "".join(name_from_map(plots, MAP, Orientation()).ids.values()) == "defabc"


@pytest.mark.parametrize(
    ("previous", "expected"), [("", "1"), ("A-009", "A-010"), ("R2P9b", "R2P10b"), ("101", "103")]
)
def test_the_next_plot_id(previous, expected):
    assert next_plot_id(previous, {"102"}) == expected
