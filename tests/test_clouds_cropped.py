"""Each plot's cloud as LAZ, checked with laspy and shapely."""

import laspy
import numpy as np
import pytest
import shapely
from laspy.vlrs.vlrlist import VLRList

from cropviewer.core.errors import CancelledError, InputError
from cropviewer.core.frames import Units
from cropviewer.core.plots import Plot
from cropviewer.formats.clouds import find_survey, read_header, write_plot_clouds
from tests.cloud_files import (
    AS_STATED,
    COLORS,
    CORNER,
    POINTS,
    RGB,
    US_FOOT,
    in_degrees,
    read,
    same,
    save_las,
    save_ply,
)


def plot_at(start, end, width_m):
    return Plot("1", tuple(CORNER[:2] + start), tuple(CORNER[:2] + end), width_m)


SLANTED = plot_at((2, 1), (17, 8), 3)
EVERYWHERE = plot_at((-50, 0), (50, 0), 100)


def inside(plot, points):
    outline = shapely.LineString([plot.start, plot.end]).buffer(plot.width_m / 2, cap_style="flat")
    return shapely.intersects_xy(outline, *points.T[:2])


def crop(source, plots, units=AS_STATED, progress=lambda share, doing: None):
    files = find_survey(source, units)
    return write_plot_clouds(files, read_header(files).site.metric, plots, progress)


@pytest.mark.parametrize("crs_last", [False, True])
def test_plots_keep_every_attribute_and_the_crs(tmp_path, crs_last):
    """Peers' fault 5."""
    data = laspy.read(save_las(tmp_path / "a.laz", intensity=np.arange(600), **RGB))
    data.add_extra_dim(laspy.ExtraBytesParams("ndvi", "f4"))
    data.ndvi = np.linspace(0, 1, 600)
    if crs_last:
        data.evlrs = VLRList(data.vlrs.extract("WktCoordinateSystemVlr"))
    data.write(tmp_path / "a.laz")
    plots = {tmp_path / "out/1.laz": SLANTED, tmp_path / "out/2.laz": plot_at((9, 0), (9, 9), 2)}
    counts = crop(
        tmp_path / "a.laz", {**plots, tmp_path / "out/3.laz": plot_at((0, 30), (5, 30), 1)}
    )
    assert counts == {path: inside(plot, POINTS).sum() for path, plot in plots.items()}
    assert sorted((tmp_path / "out").iterdir()) == list(plots)
    for path, plot in plots.items():
        part = laspy.read(path)
        assert part.header.are_points_compressed
        assert part.header.parse_crs().to_epsg() == 32616
        assert (part.points.array == data.points.array[inside(plot, POINTS)]).all()
        same(part.xyz, POINTS[inside(plot, POINTS)])


def test_tiny_plots_at_large_coordinates_get_the_right_points(tmp_path):
    """Peers' fault 11."""
    rng = np.random.default_rng(2)
    points = (rng.uniform(0, 1, (20_000, 3)) + CORNER).round(3)
    starts = rng.uniform(0, 1, (60, 2))
    plots = {tmp_path / f"{i}.laz": plot_at(s, s + 0.04, 0.05) for i, s in enumerate(starts)}
    crop(save_las(tmp_path / "a.laz", points), plots)
    for path, plot in plots.items():
        same(laspy.read(path).xyz, points[inside(plot, points)])


def test_plot_across_unlike_tiles_loses_nothing(tmp_path):
    (tiles := tmp_path / "tiles").mkdir()
    west, east = POINTS[:300].round(2), POINTS[300:]
    save_las(tiles / "a.las", west, form=2, scale=0.01, red=[7] * 300, scan_angle_rank=[12] * 300)
    data = laspy.read(save_las(tiles / "b.laz", east, form=6, gps_time=[5.5] * 300))
    data.add_extra_dim(laspy.ExtraBytesParams("ndvi", "f4"))
    data.ndvi = [0.25] * 300
    data.write(tiles / "b.laz")
    crop(tiles, {tmp_path / "1.laz": EVERYWHERE})
    part = laspy.read(tmp_path / "1.laz")
    same(part.xyz, np.r_[west, east])
    ends = [[part[name][i] for name in ("red", "scan_angle", "gps_time", "ndvi")] for i in (0, -1)]
    assert ends == [[7, 2000, 0, 0], [0, 0, 5.5, 0.25]]
    assert part.header.parse_crs().to_epsg() == 32616


def test_survey_in_degrees_is_cropped_by_plots_in_metres(tmp_path):
    source = save_las(tmp_path / "a.laz", in_degrees(POINTS), "EPSG:4326", scale=(1e-9, 1e-9, 0.01))
    crop(source, {tmp_path / "1.laz": SLANTED})
    same(laspy.read(tmp_path / "1.laz").xyz, laspy.read(source).xyz[inside(SLANTED, POINTS)], 1e-12)


@pytest.mark.parametrize(
    ("crs", "form", "units", "level_m", "upright_m"),
    [
        ("", 3, Units(crs="EPSG:32616"), 1, 1),
        ("EPSG:32615", 3, Units(crs="EPSG:32616", vertical="ft"), 1, 0.3048),
        ("EPSG:32616", 7, Units("us-ft", "m"), US_FOOT, 1),
        ("", 1, Units("mm"), 0.001, 0.001),
    ],
)
def test_plots_say_what_the_user_said(tmp_path, crs, form, units, level_m, upright_m):
    source = save_las(tmp_path / "a.laz", crs=crs, form=form)
    x, y = CORNER[:2] * level_m
    crop(source, {tmp_path / "1.laz": Plot("1", (x - 50, y), (x + 50, y), 100)}, units)
    part = laspy.read(tmp_path / "1.laz")
    same(part.xyz, POINTS)
    assert part.point_format.id == form
    written = part.header.parse_crs()
    sizes = [axis.unit_conversion_factor for axis in written.axis_info]
    same((sizes + [1])[:3], (level_m, level_m, upright_m), 1e-12)
    assert ("16N" in written.name) == bool(crs or units.crs)
    same(read(tmp_path / "1.laz")[0], POINTS * (level_m, level_m, upright_m))


def test_other_formats_give_coordinates_colour_and_crs(tmp_path):
    crop(save_ply(tmp_path / "a.ply"), {tmp_path / "1.laz": SLANTED}, Units(crs="EPSG:32616"))
    part, held = laspy.read(tmp_path / "1.laz"), inside(SLANTED, POINTS)
    same(part.xyz, POINTS[held])
    same(part.green, COLORS[held, 1] * 257)
    assert part.header.parse_crs().to_epsg() == 32616


def test_cancelling_leaves_only_whole_files(tmp_path):
    def cancel_at_the_second(share, doing):
        if "2.laz" in doing:
            raise CancelledError

    source, out = save_las(tmp_path / "a.laz"), tmp_path / "out"
    with pytest.raises(CancelledError):
        crop(
            source,
            {out / "1.laz": EVERYWHERE, out / "2.laz": SLANTED},
            progress=cancel_at_the_second,
        )
    assert [len(laspy.read(path).points) for path in out.iterdir()] == [600]


def test_survey_is_never_overwritten(tmp_path):
    source = save_las(tmp_path / "a.laz")
    with pytest.raises(InputError, match="also an input"):
        crop(source, {source: SLANTED})
