"""Simulates a drone's photos of a trial. Open3D is loaded only when they are taken."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.progress import Progress, silent
from cropviewer.core.shots import Flight, Shot
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.csv_out import Cell, write_csv
from cropviewer.formats.files import scratch_in
from cropviewer.formats.poses import write_cameras
from cropviewer.simulate.photographs.field import PITCH_M, Field
from cropviewer.simulate.photographs.route import Route
from cropviewer.simulate.photographs.tags import RECEIVERS, write_photo

PHOTOS, LAYOUT, CAMERAS = "photos", "plots.csv", "true_cameras.csv"
SURFACE, TRUTH = "true_surface.laz", "truth.csv"
USUAL_PLOTS, MOST_PLOTS, MOST_PHOTOS = 15, 400, 1000
WIDTH_PX, HEIGHT_M, ALTITUDE_M = 800, 12.0, 200.0
WIDTHS_PX, HEIGHTS_M, ALTITUDES_M = (160, 4000), (5, 60), (-430, 6000)
_FRAME, _ORIGIN = Frame("EPSG:32755"), (750_000.0, 6_655_000.0)
_TAKE_OFF, _INTERVAL = datetime.datetime(2026, 3, 8, 11, 30), datetime.timedelta(seconds=2)
_SOIL_AROUND_M = 2.0  # in the true surface
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]])  # of a picture
_TRUTH_COLUMNS = "plot_id", "height_m", "height_top_m"


@dataclass(frozen=True)
class SimulatedFlight:
    folder: Path
    flight: Flight  # as it truly was
    plots: list[Plot]
    heights_m: dict[str, dict[str, float]]  # by plot and trait
    pixel_m: float

    def __str__(self) -> str:
        heights_m = [traits["height_m"] for traits in self.heights_m.values()]
        return (
            f"{len(self.flight.shots)} simulated photos, at {100 * self.pixel_m:.1f} cm a pixel, "
            f"of {len(self.plots)} plots from {min(heights_m):.2f} to {max(heights_m):.2f} m high."
        )


def simulate_photos(
    out: Path,
    *,
    plots: int | None = None,
    photos: int | None = None,
    width_px: int = WIDTH_PX,
    height_m: float = HEIGHT_M,
    gps: str = "plain",
    altitude_m: float = ALTITUDE_M,
    seed: int = 0,
    progress: Progress = silent,
) -> SimulatedFlight:
    """Writes the photos, the layout, and the true cameras, surface and heights.

    With only one of `plots` and `photos`, the other follows, so that the flight covers the trial.
    `height_m` is the drone's above the soil, and `altitude_m` the soil's above the sea.
    """
    _check_within(plots, (1, MOST_PLOTS), "The number of plots")
    _check_within(photos, (2, MOST_PHOTOS), "The number of photos")
    _check_within(width_px, WIDTHS_PX, "A photo's width in pixels")
    _check_within(height_m, HEIGHTS_M, "The flying height in metres")
    _check_within(altitude_m, ALTITUDES_M, "The altitude in metres")
    _check_within(seed, (0, 2**32 - 1), "The seed")
    if gps not in RECEIVERS:
        raise InputError(f"'{gps}' is not a kind of GPS. Choose {', '.join(RECEIVERS)}.")
    _check_folder(out)
    route, rng = Route(width_px, height_m), np.random.default_rng(seed)
    field = Field.of(plots or (_plots_under(route, photos) if photos else USUAL_PLOTS), rng)
    shots = route.shots(route.places(field.area, photos), rng.spawn(1)[0])
    if len(shots) > MOST_PHOTOS:
        raise InputError(f"That would take {len(shots):,} photos. Fly higher, or over fewer plots.")

    # A run that fails must not leave its photos beside an earlier run's truth.
    with scratch_in(out) as draft:
        made = _fly(draft, field, route, shots, gps, altitude_m, rng, progress)
        if (out / PHOTOS).exists():
            (out / PHOTOS).replace(draft / "earlier")
        for name in TRUTH, LAYOUT, CAMERAS, SURFACE, PHOTOS:
            (draft / name).replace(out / name)
    return replace(made, folder=out)


def _fly(
    out: Path,
    field: Field,
    route: Route,
    shots: Sequence[Shot],
    gps: str,
    altitude_m: float,
    rng: Generator,
    progress: Progress,
) -> SimulatedFlight:
    progress(0, "Growing the trial")
    from cropviewer.simulate.photographs.camera import RAYS_ACROSS, Camera
    from cropviewer.simulate.photographs.scenery import Scenery
    from cropviewer.simulate.photographs.truth import top_surface, true_heights

    origin, around = np.array([*_ORIGIN, altitude_m]), field.area.grown(_SOIL_AROUND_M)
    land = _land(shots, around)
    scenery = Scenery(field.mesh(land, rng), land, route.pixel_m / RAYS_ACROSS, rng)
    placed = [replace(shot, center=tuple((origin + shot.center).tolist())) for shot in shots]
    camera, [receiver] = Camera(route.lens), rng.spawn(1)
    (out / PHOTOS).mkdir()
    for number, (shot, true) in enumerate(zip(shots, placed, strict=True)):
        progress(0.1 + 0.85 * number / len(shots), f"Taking photo {number + 1} of {len(shots)}")
        picture, taken = camera.photograph(scenery, shot, rng), _TAKE_OFF + number * _INTERVAL
        write_photo(out / PHOTOS / shot.photo, picture, true, _FRAME, taken, gps, receiver)

    progress(0.95, "Writing the truth")
    heights_m = {plot.id: true_heights(scenery, field.soil, plot) for plot in field.plots}
    plots = [_placed(plot) for plot in field.plots]
    made = SimulatedFlight(out, Flight(tuple(placed), _FRAME), plots, heights_m, route.pixel_m)
    write_cloud(out / SURFACE, top_surface(scenery, around, origin), _FRAME.crs)
    write_cameras(out / CAMERAS, made.flight)
    write_csv(out / TRUTH, _TRUTH_COLUMNS, [{"plot_id": n, **h} for n, h in heights_m.items()])
    _write_layout(out / LAYOUT, plots)
    return made


def _check_within(value: float | None, limits: tuple[int, int], what: str) -> None:
    if value is not None and not limits[0] <= value <= limits[1]:
        raise InputError(f"{what} must be from {limits[0]:,} to {limits[1]:,}.")


def _check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder to write to.")
    header = ",".join(_TRUTH_COLUMNS).encode()
    ours = (out / TRUTH).is_file() and (out / TRUTH).read_bytes().startswith(header)
    named = [] if ours else [out / name for name in (PHOTOS, LAYOUT, CAMERAS, SURFACE, TRUTH)]
    for path in named + [p for p in (out / PHOTOS).glob("*") if not p.match("SIM_????.JPG")]:
        if path.exists():
            name = path.relative_to(out)
            raise InputError(f"{out} has a {name} that was not simulated. Choose another folder.")


def _plots_under(route: Route, photos: int) -> int:
    return int(np.clip(photos * np.prod(route.steps_m) / np.prod(PITCH_M), 1, MOST_PLOTS))


def _land(shots: Sequence[Shot], trial: Bounds) -> Bounds:
    """All that the photos show, and the trial."""
    places = [np.array([[trial.west, trial.south], [trial.east, trial.north]])]
    for shot in shots:
        rays = shot.rays(_CORNERS * (shot.lens.width, shot.lens.height))
        places.append((shot.center - rays * shot.center[2] / rays[:, 2:])[:, :2])
    return Bounds.around(np.vstack(places)).grown(1)


def _placed(plot: Plot) -> Plot:
    start, end = ((x + _ORIGIN[0], y + _ORIGIN[1]) for x, y in (plot.start, plot.end))
    return replace(plot, start=start, end=end)


def _write_layout(path: Path, plots: Sequence[Plot]) -> None:
    columns = "plot_id", "x1", "y1", "x2", "y2", "width_m"
    lines: list[list[Cell]] = [[plot.id, *plot.start, *plot.end, plot.width_m] for plot in plots]
    write_csv(path, columns, [dict(zip(columns, line, strict=True)) for line in lines])
