"""Simulates scans of maize, or of a user's mesh. Open3D is loaded only when a scan is made."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.scans import Scan
from cropviewer.core.stages import nearest_stage
from cropviewer.formats.clouds.scan_out import write_scan
from cropviewer.formats.csv_out import Cell, write_csv
from cropviewer.formats.files import check_output, whole_files
from cropviewer.formats.layouts import write_layout
from cropviewer.formats.obj import read_obj, write_obj
from cropviewer.formats.plants import read_plants
from cropviewer.parallel.pieces import SCANNING
from cropviewer.parallel.spreading import spread
from cropviewer.simulate.lidar.placing import flown_area, tripod_in, with_soil
from cropviewer.simulate.lidar.presets import Position, Preset
from cropviewer.simulate.lidar.scanners import Scanner, Tripod
from cropviewer.simulate.maize.design import Maize
from cropviewer.simulate.maize.season import Season, stages_up_to

LAYOUT, READINGS, SURVEYS = "layout.csv", "readings.csv", "surveys.csv"
STANDS = "simulated_stands.csv"  # which also marks a folder as one of ours
_PAPER = Preset()


@dataclass(frozen=True)
class SimulatedSurvey:
    file: str
    stage: str
    date: datetime.date
    returns: int
    tripod: Position | None
    lai: dict[str, float]  # of each plot, exactly


@dataclass(frozen=True)
class Simulation:
    folder: Path
    plots: list[Plot]
    surveys: list[SimulatedSurvey]

    def __str__(self) -> str:
        lines = []
        for survey in self.surveys:
            least, most = min(survey.lai.values()), max(survey.lai.values())
            span = f"{least:.2f} to {most:.2f} in {len(self.plots)} plots"
            lai = span if len(self.plots) > 1 else f"{least:.2f}"
            lines.append(f"{survey.file}: {survey.returns:,} returns, exact LAI {lai}.")
        return "\n".join(lines)


@dataclass(frozen=True)
class MeshScan:
    size_m: tuple[float, ...]  # east, north and up
    areas_m2: dict[Organ, float]  # one-sided, of those that it has
    returns: int
    tripod: Position | None

    @property
    def area_m2(self) -> float:
        """Of all but its soil."""
        return sum(m2 for organ, m2 in self.areas_m2.items() if organ is not Organ.SOIL)

    def __str__(self) -> str:
        east, north, up = self.size_m
        text = f"The mesh is {east:.2f} by {north:.2f} m, and {up:.2f} m high. Its one-sided area"
        text += f"{', less its soil,' * (Organ.SOIL in self.areas_m2)} is {self.area_m2:.4f} m²"
        parts = [f"{o.name.lower()} {m2:.4f}" for o, m2 in self.areas_m2.items() if o != Organ.SOIL]
        text += f" ({', '.join(parts)})." if len(parts) > 1 else "."
        if self.tripod:
            text += f" The tripod stood at {' '.join(f'{m:.3f}' for m in self.tripod)}."
        return text


def plan_season(
    stages: Sequence[str] = (),
    plots: int = 1,
    settings: Mapping[str, float] | None = None,
    plants: Path | None = None,
    plot_m: tuple[float, float] | None = None,
    seed: int = 0,
) -> Season:
    """With no stages, a single field is at the paper's or the last measured, and a trial has a
    season that ends there."""
    limits = read_plants(plants) if plants else {}
    last = list(limits)[-1] if limits else Maize.stage
    usual = stages_up_to(last, list(limits)) if plots > 1 else [last]
    chosen = [nearest_stage(stage) for stage in stages]
    return Season(chosen or usual, plots, settings or {}, limits, plot_m, seed)


def simulate_lai(
    out: Path,
    season: Season,
    preset: Preset = _PAPER,
    obj: bool | None = None,
    progress: Progress = silent,
) -> Simulation:
    """Writes a scan for each stage, the layout, the exact LAI and a table of the surveys.

    Meshes are large, so unless `obj` says otherwise they are written only for a single field.
    """
    _check_folder(out)
    # A run that fails must not leave its scans beside an earlier run's readings.
    with whole_files(out) as draft:
        meshes = season.plots == 1 if obj is None else obj
        pieces = [partial(_survey, season, stage, preset, draft, meshes) for stage in season.dates]
        made = spread(pieces, SCANNING, "Simulating the stages", progress)
        surveys, plots = [survey for survey, _ in made], made[-1][1]
        write_layout(draft / LAYOUT, plots)
        _write_tables(draft, season, surveys)
    return Simulation(out, plots, surveys)


def _survey(
    season: Season, stage: str, preset: Preset, folder: Path, meshes: bool, progress: Progress
) -> tuple[SimulatedSurvey, list[Plot]]:
    progress(0, f"Growing maize to {stage}")
    (canopy, plots), date = season.grow(stage), season.dates[stage]
    tripod = tripod_in(canopy, preset.position) if preset.kind == "tripod" else None
    seeds, file = (season.seed, date.toordinal()), folder / f"{stage}_{date}.laz"
    scan = _scan(canopy.mesh, preset.scanner(tripod), seeds, part(progress, 0.2, 0.8))
    progress(0.8, f"Writing {file.stem}")
    write_scan(file, scan)
    if meshes:
        write_obj(file.with_suffix(".obj"), canopy.mesh)
    lai = {plot.id: round(canopy.lai(plot), 4) for plot in plots}
    return SimulatedSurvey(file.name, stage, date, len(scan.points), tripod, lai), plots


def export_canopy(out: Path, season: Season, progress: Progress = silent) -> Path:
    """The mesh at the last stage, as OBJ."""
    check_output(out, [])
    progress(0, "Growing maize")
    canopy, _ = season.grow(list(season.dates)[-1])
    progress(0.4, f"Writing {out.name}")
    write_obj(out, canopy.mesh)
    return out


def scan_mesh(
    path: Path,
    out: Path,
    unit: str,
    up: str,
    preset: Preset = _PAPER,
    soil: bool = True,
    seed: int = 0,
    progress: Progress = silent,
) -> MeshScan:
    """The scan, and a tripod's position, are in the mesh's coordinates as metres with z up.

    With `soil`, a mesh that has none of its own stands on a plane.
    """
    check_output(out, [path])
    if out.suffix.lower() not in (".laz", ".las"):
        raise InputError(f"{out.name} names no format for a scan. End its name in .laz or .las.")
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    progress(0, f"Reading {path.name}")
    mesh, origin = read_obj(path, unit, up)
    organs = [Organ(organ) for organ in np.unique(mesh.organs)]
    areas_m2 = {organ: float(mesh.facets([organ]).areas.sum(dtype=float)) for organ in organs}
    size_m = tuple(np.ptp(mesh.vertices, axis=0).tolist())
    if soil and Organ.SOIL not in organs:
        mesh = with_soil(mesh)
    tripod = local = None
    if preset.kind == "tripod":
        tripod = preset.position or _over_the_middle(mesh, origin)
        local = tuple(np.subtract(tripod, origin).tolist())
    scan = _scan(mesh, preset.scanner(local), [seed], part(progress, 0.3, 0.9))
    progress(0.9, f"Writing {out.name}")
    write_scan(out, scan, origin)
    return MeshScan(size_m, areas_m2, len(scan.points), tripod)


def _over_the_middle(mesh: Mesh, origin: Position) -> Position:
    """At the paper's height above the soil there, or else above the lowest point."""
    area, soil = flown_area(mesh), mesh.facets([Organ.SOIL]).centers
    middle = (area.west + area.east) / 2, (area.south + area.north) / 2
    nearest = np.argsort(np.hypot(*(soil[:, :2] - middle).T))[:1]
    level_m = soil[nearest[0], 2] if len(soil) else mesh.vertices[:, 2].min()
    x, y, z = np.add([*middle, float(level_m) + Tripod.position[2]], origin).round(3).tolist()
    return x, y, z


def _scan(mesh: Mesh, scanner: Scanner, seeds: Sequence[int], progress: Progress) -> Scan:
    progress(0, "Scanning")
    from cropviewer.simulate.lidar.tracing import Scene

    scan = Scene(mesh).scan(scanner, flown_area(mesh), np.random.default_rng(seeds), progress)
    if not len(scan.points):
        reach = f"Stand the tripod within {scanner.range_m:g} m of the scene."
        advice = reach if isinstance(scanner, Tripod) else "Scan more densely, or add soil."
        raise InputError(f"No pulse hit anything. {advice}")
    return scan


def _check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder to write to.")
    for name in LAYOUT, READINGS, SURVEYS:
        if (out / name).exists() and not (out / STANDS).exists():
            raise InputError(f"{out} has a {name} that was not simulated. Choose another folder.")


def _write_tables(folder: Path, season: Season, surveys: Sequence[SimulatedSurvey]) -> None:
    tables: dict[str, list[dict[str, Cell]]] = {SURVEYS: [], READINGS: [], STANDS: []}
    for survey in surveys:
        date, tripod = survey.date.isoformat(), zip("xyz", survey.tripod or (), strict=False)
        tables[SURVEYS].append({"file": survey.file, "date": date, **dict(tripod)})
        stands = season.stands(survey.stage)
        for (plot_id, lai), maize in zip(survey.lai.items(), stands, strict=True):
            tables[READINGS].append({"plot_id": plot_id, "date": date, "lai": lai, "kind": "true"})
            grown = {n: v if isinstance(v, str) else round(v, 4) for n, v in vars(maize).items()}
            tables[STANDS].append({"plot_id": plot_id, "date": date, **grown})
    for name, rows in tables.items():
        write_csv(folder / name, list(rows[0]), rows)
