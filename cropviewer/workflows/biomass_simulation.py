"""Simulates a trial that is flown and cut. Open3D is loaded only when it is flown."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, silent
from cropviewer.formats.csv_out import Cell, write_csv
from cropviewer.formats.files import whole_files
from cropviewer.parallel.pieces import SCANNING
from cropviewer.parallel.spreading import spread
from cropviewer.simulate.cotton.trial import CottonTrial
from cropviewer.simulate.cut_trials import CutTrial, Harvest, Stream
from cropviewer.simulate.maize.trial import MaizeTrial

CROPS: dict[str, type[CutTrial]] = {"cotton": CottonTrial, "maize": MaizeTrial}
SENSORS = "lidar", "photos"
LAYOUT, CUTS, TRUTH = "plots.csv", "cuts.csv", "truth.csv"
MOST_POINTS, MOST_POINTS_PER_M2 = 30_000_000, 20_000  # of one survey
_TRUTH_COLUMNS = "plot_id", "date", "biomass_g_m2", "cut_g_m2"


@dataclass(frozen=True)
class SimulatedTrial:
    surveys: dict[str, list[Path]]  # by sensor, in the order of the dates
    layout: Path
    cuts: Path
    truth: Path
    plots: list[Plot]  # in the surveys' coordinates
    cut_plots: list[str]
    harvests: dict[datetime.date, dict[str, Harvest]]  # by plot, as the truth has them

    def __str__(self) -> str:
        lines = [f"{len(self.plots)} simulated plots, of which {len(self.cut_plots)} were cut."]
        for date, harvests in self.harvests.items():
            exact = [harvest.biomass_g_m2 for harvest in harvests.values()]
            lines.append(f"{date}: exact dry biomass {min(exact):,.0f} to {max(exact):,.0f} g/m².")
        return "\n".join(lines)


def simulate_biomass(
    out: Path,
    *,
    crop: str = "cotton",
    sensors: Sequence[str] = ("lidar",),
    plots: int | None = None,
    cuts: int | None = None,
    dates: int | None = None,
    points_per_m2: float | None = None,
    length_m: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> SimulatedTrial:
    """Writes each sensor's surveys, the layout, the cuts and the truth.

    `cuts` is how many plots are cut, on every date. `dates` is how many of the crop's are kept,
    evenly spread and with the last among them. What is None is as usual for the crop.
    """
    if crop not in CROPS:
        raise InputError(f"'{crop}' is not simulated. Choose {' or '.join(CROPS)}.")
    trial = CROPS[crop](plots, length_m, seed)
    days, cut_plots = _kept_dates(trial, dates), _cut_plots(trial, cuts)
    density = _density(trial, points_per_m2)
    files = {s: [Path(s, f"{crop}_{day}.laz") for day in days] for s in _chosen(sensors)}
    surveys = [name for names in files.values() for name in names]
    _check_folder(out, surveys)
    east, north, _ = trial.origin
    placed = [_moved(plot, east, north) for plot in trial.plots]
    # A run that fails must not leave its surveys beside an earlier run's cuts.
    with whole_files(out) as draft:
        pieces = [
            partial(_fly, trial, day, {s: draft / names[n] for s, names in files.items()}, density)
            for n, day in enumerate(days)
        ]
        flown = spread(pieces, SCANNING, "Simulating the dates", progress)
        harvests = dict(zip(days, flown, strict=True))
        _write_layout(draft / LAYOUT, placed, trial.varieties.tolist())
        _write_harvests(draft, harvests, cut_plots)
    written = {sensor: [out / name for name in names] for sensor, names in files.items()}
    return SimulatedTrial(
        written, out / LAYOUT, out / CUTS, out / TRUTH, placed, cut_plots, harvests
    )


def _fly(
    trial: CutTrial,
    date: datetime.date,
    paths: Mapping[str, Path],
    points_per_m2: float,
    progress: Progress,
) -> dict[str, Harvest]:
    from cropviewer.simulate.flights import fly

    return fly(trial, date, paths, points_per_m2, progress)


def _chosen(sensors: Sequence[str]) -> list[str]:
    for name in sensors or [""]:
        if name not in SENSORS:
            raise InputError(f"'{name}' is not a sensor. Choose {' or '.join(SENSORS)}.")
    return list(dict.fromkeys(sensors))


def _kept_dates(trial: CutTrial, count: int | None) -> list[datetime.date]:
    count, most = trial.usual_dates if count is None else count, len(trial.dates)
    if not 1 <= count <= most:
        raise InputError(f"A trial of this crop can have from 1 to {most} dates.")
    return sorted(trial.dates[round(at)] for at in np.linspace(most - 1, 0, count))


def _cut_plots(trial: CutTrial, count: int | None) -> list[str]:
    most = len(trial.plots)
    count = min(trial.usual_cuts or most, most) if count is None else count
    if not 1 <= count <= most:
        raise InputError(f"The trial has {most} plots. Cut from 1 to {most} of them.")
    return [trial.plots[at].id for at in sorted(trial.rng(Stream.CHOICE).permutation(most)[:count])]


def _density(trial: CutTrial, points_per_m2: float | None) -> float:
    density = trial.usual_points_per_m2 if points_per_m2 is None else points_per_m2
    most = min(MOST_POINTS // (trial.area.width_m * trial.area.height_m), MOST_POINTS_PER_M2)
    if not 1 <= density <= most:
        raise InputError(f"The density is in points per m²: for this trial, from 1 to {most:,.0f}.")
    return density


def _check_folder(out: Path, surveys: Sequence[Path]) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder to write to.")
    header = ",".join(_TRUTH_COLUMNS).encode()
    ours = (out / TRUTH).is_file() and (out / TRUTH).read_bytes().startswith(header)
    there = [out / name for name in (LAYOUT, CUTS, TRUTH) if (out / name).exists()]
    for path in there + [path for sensor in SENSORS for path in (out / sensor).glob("*.laz")]:
        name = path.relative_to(out)
        if not ours:
            raise InputError(f"{out} has a {name} that was not simulated. Choose another folder.")
        if name.suffix == ".laz" and name not in surveys:
            raise InputError(
                f"{out} has a {name} that would not match the new cuts. Choose another folder."
            )


def _moved(plot: Plot, east: float, north: float) -> Plot:
    start, end = ((x + east, y + north) for x, y in (plot.start, plot.end))
    return replace(plot, start=start, end=end)


def _write_layout(path: Path, plots: Sequence[Plot], varieties: Sequence[int]) -> None:
    columns = "plot_id", "x1", "y1", "x2", "y2", "width_m", "variety"
    lines: list[list[Cell]] = [
        [plot.id, *plot.start, *plot.end, plot.width_m, f"variety {variety + 1}"]
        for plot, variety in zip(plots, varieties, strict=True)
    ]
    write_csv(path, columns, [dict(zip(columns, line, strict=True)) for line in lines])


def _write_harvests(
    folder: Path, harvests: Mapping[datetime.date, Mapping[str, Harvest]], cut_plots: Sequence[str]
) -> None:
    truth: list[dict[str, Cell]] = [
        {"plot_id": plot_id, "date": date.isoformat(), **vars(harvest)}
        for date, by_plot in harvests.items()
        for plot_id, harvest in by_plot.items()
    ]
    cuts = [row | {"biomass_g_m2": row["cut_g_m2"]} for row in truth if row["plot_id"] in cut_plots]
    write_csv(folder / TRUTH, _TRUTH_COLUMNS, truth)
    write_csv(folder / CUTS, _TRUTH_COLUMNS[:3], cuts)
