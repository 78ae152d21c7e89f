"""The command of `cropviewer photos` that simulates a flight."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cropviewer.cli.terminal import progress_bar


def simulate(
    out: Annotated[Path, Option(help="The folder to write to.")],
    plots: Annotated[int | None, Option(help="Default: 15, or what --photos covers.")] = None,
    photos: Annotated[int | None, Option(help="Default: as many as cover the plots.")] = None,
    width: Annotated[int, Option(help="Of a photo, in pixels.")] = 800,
    flying_height: Annotated[float, Option(help="Above the soil (m).")] = 12.0,
    gps: Annotated[str, Option(help="plain (to about 1 m), rtk or none.")] = "plain",
    altitude: Annotated[float, Option(help="Of the soil above the sea (m).")] = 200.0,
    seed: int = 0,
) -> None:
    """Render a drone's photos of a trial whose heights are known."""
    from cropviewer.workflows.photo_simulation import PHOTOS, simulate_photos

    with progress_bar() as progress:
        made = simulate_photos(
            out, plots=plots, photos=photos, width_px=width, height_m=flying_height,
            gps=gps.lower(), altitude_m=altitude, seed=seed, progress=progress,
        )  # fmt: skip
    print(made)
    print(f'To build a survey: cropviewer photos build "{out / PHOTOS}" --out "{out / "survey"}"')
