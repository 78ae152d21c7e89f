"""The command of `cropviewer biomass` that simulates a trial with cuts."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar
from cropviewer.core.errors import InputError


@batch
def simulate(
    out: Annotated[Path, Option(help="The folder to write to.")],
    crop: Annotated[str, Option(help="cotton or maize.")] = "cotton",
    sensors: Annotated[
        list[str] | None,
        Option("--sensors", "--sensor", help="lidar, photos or lidar,photos. Default: lidar."),
    ] = None,
    plots: Annotated[int | None, Option(help="Default: 24 of cotton, 600 of maize.")] = None,
    cuts: Annotated[
        int | None, Option(help="How many plots are cut. Default: all of cotton, 60 of maize.")
    ] = None,
    dates: Annotated[int | None, Option(help="How many. Default: 9 of cotton, 1 of maize.")] = None,
    density: Annotated[
        float | None, Option(help="Points per m². Default: 800 on cotton, 300 on maize.")
    ] = None,
    length: Annotated[
        float | None, Option(help="Of a plot (m). Default: 13 of cotton, 3 of maize.")
    ] = None,
    project: Annotated[
        bool, Option("--project", help="Make the folder a project, with the cuts imported.")
    ] = False,
    seed: int = 0,
) -> None:
    """Grow a trial whose biomass is known, and write its surveys, layout and cuts."""
    from cropviewer.workflows.biomass_simulation import simulate_biomass

    named = " ".join(sensors or ["lidar"]).lower().replace(",", " ").split()
    trial: dict[str, Any] = {
        "crop": crop.lower(), "plots": plots, "cuts": cuts, "dates": dates,
        "points_per_m2": density, "length_m": length, "seed": seed,
    }  # fmt: skip
    if project:
        from cropviewer.workflows.simulated_project import make_biomass_project

        if len(named) != 1:
            raise InputError("A project takes one sensor. Choose lidar or photos.")
        with progress_bar() as progress:
            make_biomass_project(out, named[0], progress, **trial)
        print(f'The simulated trial is a project. To open it: cropviewer open "{out}"')
        return
    with progress_bar() as progress:
        made = simulate_biomass(out, sensors=named, progress=progress, **trial)
    print(made)
    for sensor, surveys in made.surveys.items():
        clouds, fitted = " ".join(f'"{path}"' for path in surveys), out / f"{sensor}-model"
        print(
            f'To fit a model: cropviewer biomass fit {clouds} --plots "{made.layout}" '
            f'--cuts "{made.cuts}" --weight dry --cut-outside --out "{fitted}"'
        )
