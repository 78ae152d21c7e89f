"""Height maps of trials with known plots. `draw` shares nothing with the product's simulator."""

from dataclasses import dataclass, replace

import laspy
import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.optimize import linear_sum_assignment

from cropviewer.core.clouds import Cloud, CloudFiles
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.progress import silent
from cropviewer.formats.clouds import write_cloud
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.maps import crop_heights
from cropviewer.plots.survey import prepare_survey
from cropviewer.simulate.trial import CRS, TrialDesign
from tests.conftest import read_csv, simulate_trial

_FINE_M = 0.04
_ORIGIN = np.array([612_300.0, 5_801_700.0])


@dataclass(frozen=True)
class Field:
    ranges: int = 4
    columns: int = 10
    length_m: float = 4.0
    alley_m: float = 1.0
    rows: int = 2
    row_m: float = 0.75
    canopy: str = "rows"  # or "flat", "domed"
    spread: float = 0.45  # a plant's radius over the row spacing
    path_m: float = 0.0
    track_every: int = 0
    track_m: float = 0.6
    height_m: float = 0.8
    variation: float = 0.2
    roughness: float = 0.05
    missing_plots: float = 0.0
    missing_plants: float = 0.05
    weeds: float = 0.0
    ridge_m: float = 0.0
    guard_rows: int = 0
    guard_range_m: float = 0.0  # at each end
    stagger_m: float | None = None  # of a second block, beside the first
    hedge: str = ""  # or "side", "end"
    drift_m: float = 0.0  # of each range, sideways
    depth: float = 0.05  # how far into the canopy the returns come from
    skew_deg: float = 0.0
    turn_deg: float = 23.0
    points_per_m2: float = 600


def _open_rows(rng):
    rows = int(rng.choice([1, 1, 2, 2, 3, 4, 6]))
    return {
        "rows": rows,
        "row_m": rng.uniform(0.5, min(1.0, 3.1 / rows)),
        "spread": rng.uniform(0.3, 0.7),
    }


def _sward(rng):
    return {"rows": 1, "row_m": rng.uniform(0.8, 3), "canopy": str(rng.choice(["flat", "domed"]))}


KINDS = {
    "rows, touching": _open_rows,
    "rows, on ridges": lambda rng: _open_rows(rng) | {"ridge_m": rng.uniform(0.05, 0.2)},
    "rows, with paths": lambda rng: (
        _open_rows(rng) | {"path_m": rng.uniform(0.2, 0.8), "variation": rng.uniform(0.02, 0.25)}
    ),
    "drilled, with paths": lambda rng: {
        "rows": int(rng.integers(5, 9)),
        "row_m": rng.uniform(0.15, 0.3),
        "spread": rng.uniform(0.5, 1),
        "path_m": rng.uniform(0.25, 0.6),
        "variation": rng.uniform(0.02, 0.25),
    },
    "closed, with paths": lambda rng: (
        _sward(rng) | {"path_m": rng.uniform(0.2, 0.6), "variation": rng.uniform(0.02, 0.25)}
    ),
    "closed, touching": _sward,
}


def random_field(kind, rng):
    field = Field(
        ranges=int(rng.choice([1, 2, 3, 4, 6, 8])),
        columns=int(rng.integers(6, 17)),
        length_m=np.exp(rng.uniform(np.log(1.5), np.log(13))),
        alley_m=rng.uniform(0.3, 2),
        track_every=int(rng.choice([0, 0, 0, 2, 3, 4])),
        track_m=rng.uniform(0.4, 0.9),
        height_m=np.exp(rng.uniform(np.log(0.15), np.log(3))),
        variation=rng.uniform(0.1, 0.3),
        roughness=rng.uniform(0.02, 0.1),
        missing_plots=rng.choice([0, 0.04]),
        missing_plants=rng.uniform(0, 0.15),
        weeds=rng.choice([0, 0.03]),
        stagger_m=rng.choice([0, rng.uniform(0, 3)]) if rng.random() < 0.2 else None,
        hedge=str(rng.choice(["", "", "", "side", "end"])),
        drift_m=rng.choice([0, 0, 0.03, 0.12]),
        depth=rng.choice([0.03, 0.1, 0.3]),
        skew_deg=rng.choice([0, 0, rng.uniform(-4, 4)]),
        turn_deg=rng.uniform(0, 180),
        points_per_m2=np.exp(rng.uniform(np.log(50), np.log(2000))),
    )
    field = replace(field, **KINDS[kind](rng))
    if field.canopy != "rows":  # with no rows to tell, only its shape says which way a plot runs
        field = replace(field, length_m=max(field.length_m, 1.4 * field.row_m))
    return field


def draw(field, rng):
    """The field's height map, and its true plots."""
    width = field.rows * field.row_m
    index = np.arange(field.columns)
    lefts = index * (width + field.path_m)
    if field.track_every:
        lefts += index // field.track_every * field.track_m
    starts = np.arange(field.ranges) * (field.length_m + field.alley_m)
    drifts = rng.normal(0, field.drift_m, field.ranges)
    corners = [(at, left + by) for at, by in zip(starts, drifts, strict=True) for left in lefts]
    if field.stagger_m is not None:
        corners += [(a + field.stagger_m, b + lefts[-1] + width + 2.3) for a, b in corners]
    margin = (6.0 if field.hedge else 3.0) + field.guard_range_m
    corners = np.array(corners) + margin + rng.normal(0, (0.04, 0.01), (len(corners), 2))
    size = corners.max(axis=0) + (field.length_m, width) + margin
    tops = np.zeros((size / _FINE_M).astype(int), np.float32)
    for start, left in corners:
        if rng.random() >= field.missing_plots:
            height = field.height_m * np.exp(field.variation * rng.normal())
            _sow(tops, field, start, left, height, rng)
    for start in starts + margin:
        for row in range(field.guard_rows):
            for left in (-(row + 1) * field.row_m, lefts[-1] + width + row * field.row_m):
                _sow(tops, replace(field, rows=1), start, margin + left, field.height_m, rng)
    if field.guard_range_m:
        guard = replace(field, length_m=field.guard_range_m)
        for start in (-guard.length_m - field.alley_m, starts[-1] + field.length_m + field.alley_m):
            for left in lefts:
                _sow(tops, guard, margin + start, margin + left, field.height_m, rng)
    tops *= 1 + field.roughness * (
        _noise(tops.shape, 0.06, rng) + 0.4 * _noise(tops.shape, 0.6, rng)
    )
    _surround(tops, field, margin, rng)

    turn, skew = np.radians([field.turn_deg, field.skew_deg])
    along, across = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    axes = np.array([along, across + np.tan(skew) * along])
    ends = corners[:, None] + [(0, width / 2), (field.length_m, width / 2)]
    plots = [
        Plot(str(number), tuple(start), tuple(end), width)
        for number, (start, end) in enumerate((ends @ axes + _ORIGIN).tolist())
    ]
    return _survey(tops, axes, field, rng), plots


def _noise(shape, size_m, rng):
    step = max(int(size_m / _FINE_M / 2), 1)
    coarse = rng.standard_normal([side // step + 1 for side in shape], np.float32)
    noise = gaussian_filter(coarse, size_m / _FINE_M / step)
    return (noise / noise.std()).repeat(step, 0).repeat(step, 1)[: shape[0], : shape[1]]


def _sow(tops, field, start, left, height, rng):
    def window(first, last):
        cells = np.arange(int(first / _FINE_M), int(last / _FINE_M) + 1)
        return slice(cells[0], cells[-1] + 1), (cells + 0.5) * _FINE_M

    if field.canopy != "rows":
        (rows, _), (columns, x) = (
            window(start, start + field.length_m),
            window(left, left + field.row_m),
        )
        dome = (
            1 - (0.35 if field.canopy == "domed" else 0) * (2 * (x - left) / field.row_m - 1) ** 2
        )
        tops[rows, columns] = np.maximum(tops[rows, columns], height * dome)
        return
    plants = np.linspace(0.12, field.length_m - 0.12, round(field.length_m / 0.25))
    radius = field.spread * field.row_m * (height / field.height_m) ** 0.3
    for row in range(field.rows):
        middle = left + (row + 0.5) * field.row_m
        at = start + plants + rng.normal(0, 0.03, len(plants))
        sizes = rng.normal(1, 0.08, len(at)) * (rng.random(len(at)) >= field.missing_plants)
        rows, y = window(start - 0.2, start + field.length_m + 0.2)
        columns, x = window(middle - radius, middle + radius)
        lengthwise = ((y[:, None] - at) / 0.22) ** 2
        nearest = np.argsort(lengthwise, axis=1)[:, :2]
        inside = (
            1 - np.take_along_axis(lengthwise, nearest, 1)[..., None] - ((x - middle) / radius) ** 2
        )
        domes = (sizes[nearest][..., None] * np.sqrt(inside.clip(0))).max(axis=1)
        tops[rows, columns] = np.maximum(tops[rows, columns], height * rng.normal(1, 0.02) * domes)


def _surround(tops, field, margin, rng):
    if field.weeds:
        patches = _noise(tops.shape, 0.12, rng)
        weeds = patches > np.quantile(patches, 1 - field.weeds)
        np.maximum(tops, weeds * min(0.5 * field.height_m, 0.4), out=tops)
    if field.hedge:
        band = slice(int(1 / _FINE_M), int(3.5 / _FINE_M))
        hedge = tops[:, band] if field.hedge == "side" else tops[band]
        hedge[:] = (2 + field.height_m) * (1 + 0.15 * _noise(hedge.shape, 0.4, rng))
    across = (np.arange(tops.shape[1]) + 0.5) * _FINE_M - margin
    if not field.track_every and field.stagger_m is None:
        tops += field.ridge_m * np.sin(np.pi * across / field.row_m) ** 2
    tops += 0.01 * _noise(tops.shape, 1.5, rng)  # what the terrain model got wrong


def _survey(tops, axes, field, rng):
    size = np.multiply(tops.shape, _FINE_M)
    # More than a few points in a cell add nothing but time.
    count = int(size.prod() * min(field.points_per_m2, 900))
    local = rng.random((count, 2)) * size
    z = map_coordinates(tops, local.T / _FINE_M - 0.5, order=0, mode="nearest")
    z = z * (1 - rng.exponential(field.depth, count)).clip(0) * (rng.random(count) > 0.01)
    z += rng.normal(0, 0.01, count) + (rng.random(count) < 1e-4) * rng.normal(0, 8, count)
    points = local @ axes + _ORIGIN
    grid = Grid.over(Bounds.around(points), max(0.05, field.points_per_m2**-0.5))
    highest = np.full(grid.size + 1, np.nan)
    np.fmax.at(highest, grid.cells_of(*points.T), z)
    return Raster(grid, highest[:-1].reshape(grid.shape).astype(np.float32))


def share_found(truth, found):
    """Of true centres, matched one to one within 0.3 m across the row and 0.5 m along it."""
    middles = np.array([plot.middle for plot in found]).reshape(-1, 2)
    near = np.array(
        [
            (abs(plot.to_local(middles) - (plot.length_m / 2, 0)) <= (0.5, 0.3)).all(axis=1)
            for plot in truth
        ]
    )
    return near[linear_sum_assignment(near, maximize=True)].sum() / len(truth)


def surveyed(cloud, folder):
    """The height map that the product makes of a cloud."""
    write_cloud(folder / "cloud.laz", cloud, CRS)
    files = CloudFiles((folder / "cloud.laz",))
    return crop_heights(prepare_survey(files, folder / "survey", silent))


def large_trial(rng, folder, **changes):
    """400 touching plots from the product's simulator: their height map, and the plots."""
    design = TrialDesign(
        ranges=20,
        columns=20,
        turn_deg=rng.uniform(0, 180),
        plant_radius_m=0.5,
        through_canopy=0.002,
        strays=1e-4,
        points_per_m2=300,
    )
    trial = simulate_trial(replace(design, **changes), rng)
    return surveyed(trial.cloud, folder), trial.plots


def potato_trial(data, turn_deg, folder, flight="canopy"):
    """The real trial with its cloud turned about its middle: the height map, and the plots."""
    las = laspy.read(data / "trials" / "potato" / f"potato_{flight}.laz")
    places = np.asarray(las.x) + 1j * np.asarray(las.y)
    middle = places.mean()

    def turned(place):
        place = middle + (place - middle) * np.exp(1j * np.radians(turn_deg))
        return place.real, place.imag

    plots = []
    for row in read_csv(data / "trials" / "potato" / "potato_plot_endpoints.csv"):
        ends = [turned(complex(float(row[f"x{n}"]), float(row[f"y{n}"]))) for n in "12"]
        plots.append(Plot(row["Plot"], *ends, float(row["width_m"])))
    return surveyed(Cloud(*turned(places), np.asarray(las.z)), folder), plots


def nudged(plot, start_m, end_m):
    """The plot with each end moved to its left."""
    east, north = np.subtract(plot.end, plot.start) / plot.length_m
    left = np.array([-north, east])
    start, end = plot.start + start_m * left, plot.end + end_m * left
    stretch = plot.length_m / np.linalg.norm(end - start)
    return replace(plot, start=tuple(start), end=tuple(start + (end - start) * stretch))


def off_line_m(true, plot):
    """How far the worse of a plot's ends is from the true plot's middle line."""
    return abs(true.to_local(np.array([plot.start, plot.end]))[:, 1]).max()
