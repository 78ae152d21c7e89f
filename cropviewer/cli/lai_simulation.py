"""The commands of `cropviewer lai` that simulate maize and scanners."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar
from cropviewer.core.errors import InputError
from cropviewer.formats.files import check_output
from cropviewer.simulate.maize.design import SETTINGS

app = Typer()

Scanner = Annotated[str, Option("--scanner", "--sensor", help="airborne or tripod.")]
Density = Annotated[float | None, Option(help="Airborne: pulses per m². Default: 1000.")]
Angles = Annotated[
    list[float] | None,
    Option(help="Airborne: a flight line's degrees from straight down. Repeatable. Default: 0."),
]
Flying = Annotated[float | None, Option(help="Airborne: metres up. Default: 80.")]
Step = Annotated[float | None, Option(help="Tripod: degrees between pulses. Default: 0.5.")]
Divergence = Annotated[
    float | None, Option(help="The beam's half-angle (mrad). Default: 0.125; on a tripod, 0.")
]
Returns = Annotated[int | None, Option(help="At most, of a pulse. Default: 4; on a tripod, 1.")]
Noise = Annotated[float | None, Option(help="Of a range (m). Default: 0.003; on a tripod, 0.002.")]
Place = tuple[float, float, float] | None

_SETTINGS = "\b\nSettings:\n" + "\n".join(
    f"  {name:17}{s.label} ({s.least:g} to {s.most:g})" for name, s in SETTINGS.items()
)


@app.command(epilog=_SETTINGS)
@batch
def simulate(
    out: Annotated[Path, Option(help="The folder to write to.")],
    stages: Annotated[
        list[str] | None,
        Option("--stages", "--stage", help="Such as V7,V13,VT. Default: V13; a trial, V7,V11,V13."),
    ] = None,
    plots: Annotated[int, Option(help="More than 1 makes a trial, whose plots differ.")] = 1,
    set_: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting. Repeatable.")
    ] = None,
    plants: Annotated[Path | None, Option(help="A table of measured plants to keep to.")] = None,
    size: Annotated[
        tuple[float, float] | None,
        Option(metavar="ACROSS ALONG", help="Of a plot (m). Default: 8.5 6; a trial, 4 rows 3.5."),
    ] = None,
    obj: Annotated[bool | None, Option(help="Write the meshes. Default: not for a trial.")] = None,
    scanner: Scanner = "airborne",
    density: Density = None,
    scan_angle: Angles = None,
    flying_height: Flying = None,
    step: Step = None,
    position: Annotated[
        Place, Option(metavar="X Y Z", help="Tripod: from the middle, and above the soil (m).")
    ] = None,
    divergence: Divergence = None,
    returns: Returns = None,
    noise: Noise = None,
    seed: int = 0,
) -> None:
    """Grow a field or a trial of maize, and write its scans, layout and exact LAI."""
    from cropviewer.simulate.lidar.presets import Preset
    from cropviewer.workflows.simulation import LAYOUT, STANDS, SURVEYS, plan_season, simulate_lai

    check_output(out / STANDS, [plants])
    preset = Preset(
        scanner.lower(), density, tuple(scan_angle or ()) or None, flying_height, step, position,
        divergence, returns, noise,
    )  # fmt: skip
    named = [stage for some in stages or [] for stage in some.replace(",", " ").split()]
    season = plan_season(named, plots, dict(map(_setting, set_ or [])), plants, size, seed)
    for stage in season.dates if season.limits else ():
        spans = (f"{name} {a:.3g} to {b:.3g}" for name, (a, b) in season.limits[stage].items())
        print(f"Measured at {stage}: {', '.join(spans)}.")
    with progress_bar() as progress:
        print(simulate_lai(out, season, preset, obj, progress))
    print(
        f'To measure it: cropviewer lai measure --surveys "{out / SURVEYS}" '
        f'--plots "{out / LAYOUT}" --out "{out / "lai.csv"}"'
    )


@app.command()
def scan(
    mesh: Annotated[Path, Argument(help="An OBJ file.")],
    out: Annotated[Path, Option(help="The scan to write: .laz or .las.")],
    unit: Annotated[str, Option(help="The mesh's: m, cm, mm or ft. It must be given.")] = "",
    up: Annotated[str, Option(help="The mesh's upright axis: y or z. It must be given.")] = "",
    soil: Annotated[bool, Option(help="Stand a mesh that has no soil on a plane.")] = True,
    scanner: Scanner = "airborne",
    density: Density = None,
    scan_angle: Angles = None,
    flying_height: Flying = None,
    step: Step = None,
    position: Annotated[
        Place, Option(metavar="X Y Z", help="Tripod: in metres, z up. Default: mid-mesh, 1.7 up.")
    ] = None,
    divergence: Divergence = None,
    returns: Returns = None,
    noise: Noise = None,
    seed: int = 0,
) -> None:
    """Scan your own mesh with a simulated LiDAR, and print its one-sided area."""
    from cropviewer.simulate.lidar.presets import Preset
    from cropviewer.workflows.simulation import scan_mesh

    preset = Preset(
        scanner.lower(), density, tuple(scan_angle or ()) or None, flying_height, step, position,
        divergence, returns, noise,
    )  # fmt: skip
    if not (unit and up):
        raise InputError(
            "An OBJ says neither its unit nor which axis is up. Give both, as in --unit m --up z."
        )
    with progress_bar() as progress:
        scanned = scan_mesh(mesh, out, unit, up, preset, soil, seed, progress)
    print(scanned, f"Wrote {scanned.returns:,} returns to {out}.", sep="\n")


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip().lower().replace("-", "_"), float(value)
    except ValueError as error:
        raise InputError(f"'{text}' is not a setting. Write it as in height_m=1.8.") from error
