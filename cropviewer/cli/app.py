"""The top-level commands, and the one place where a failure becomes a line and an exit code."""

import io
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option, Typer, TyperException
from typer.core import TyperGroup
from typer.main import get_group

from cropviewer import __version__
from cropviewer.cli import (
    biomass,
    biomass_models,
    biomass_simulation,
    cloud,
    computer,
    ears,
    lai,
    lai_models,
    lai_simulation,
    lai_tuning,
    photos,
    photos_build,
    photos_simulation,
    photos_split,
    photos_views,
    plots,
    suggest,
    zed,
)
from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar, tell
from cropviewer.core.errors import CropviewerError, explain
from cropviewer.parallel.team import is_first, under_torchrun

_FOR_TEAMS = "ears train", "ears tune", "lai train", "biomass pretrain"

app = Typer(
    help="Field captures in, tables out. `cropviewer [PROJECT]` opens the window.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(computer.fetch)
app.command()(computer.shortcut)
ears.app.command()(suggest.suggest)
ears.app.command()(zed.extract)
lai.app.command()(lai_tuning.tune)
lai.app.add_typer(lai_simulation.app)
lai.app.add_typer(lai_models.app)
biomass.app.command()(biomass_simulation.simulate)
biomass.app.add_typer(biomass_models.app)
photos.app.command()(photos_build.build)
photos.app.command()(photos_simulation.simulate)
photos.app.command()(photos_split.split)
photos.app.command()(photos_views.views)
app.add_typer(ears.app, name="ears")
app.add_typer(cloud.app, name="cloud")
app.add_typer(plots.app, name="plots")
app.add_typer(lai.app, name="lai")
app.add_typer(biomass.app, name="biomass")
app.add_typer(photos.app, name="photos")


@app.command("open")
def open_(
    context: Context,
    project: Annotated[Path | None, Argument(help="A project, captures or a survey.")] = None,
) -> None:
    """Open the window. The word "open" may be left out."""
    _need_display()
    context.obj(project)


@app.command()
def demo(
    context: Context,
    folder: Annotated[Path | None, Argument(help="A new folder. Default: in Documents.")] = None,
    no_window: Annotated[bool, Option("--no-window", help="Only make the project.")] = False,
) -> None:
    """Make a simulated project whose true sizes are known, and open it."""
    from cropviewer.workflows.demo import make_demo

    if not no_window:
        _need_display()
    with progress_bar() as progress:
        folder = make_demo(folder, progress)
    print(f"The demo is in {folder}")
    if not no_window:
        context.obj(folder)


@app.command()
@batch
def export(
    project: Annotated[Path, Argument(help="The project folder.")],
    out: Annotated[Path, Option(help="The folder for the tables.")],
    clouds: Annotated[bool, Option("--clouds", help="Also write each plot's cloud.")] = False,
) -> None:
    """Write a project's tables as CSV, xlsx and GeoPackage."""
    from cropviewer.workflows.export import export_project

    with progress_bar() as progress:
        report = export_project(project, out, progress, clouds=clouds)
    tell(report, out)


@app.command()
@batch
def report(
    project: Annotated[Path, Argument(help="The project folder.")],
    out: Annotated[Path, Option(help="The HTML file to write.")],
) -> None:
    """Write a project's maps, charts, flags and methods as one HTML file."""
    from cropviewer.workflows.report import write_report

    with progress_bar() as progress:
        problems = write_report(project, out, progress).problems
    for problem in problems:
        print(f"Warning: {problem}", file=sys.stderr)
    print(f"Wrote the report to {out}.")


@app.command()
def doctor() -> None:
    """Check that this computer can run cropviewer."""
    from cropviewer.workflows.doctor import diagnose

    findings = diagnose()
    for finding in findings:
        print(f"{finding.verdict:8}{finding.subject:12}{finding.detail}")
    if any(finding.verdict == "problem" for finding in findings):
        raise Exit(1)


def run(arguments: list[str], open_window: Callable[[Path | None], None]) -> int:
    if arguments == ["--version"]:
        print(f"cropviewer {__version__}")
        return 0
    if not arguments or _names_a_path(arguments[0]):
        arguments = ["open", *arguments]
    try:
        _join_team(arguments)
        return int(
            _commands()(arguments, "cropviewer", standalone_mode=False, obj=open_window) or 0
        )
    except TyperException as error:
        print(f"Error: {error.format_message()} See --help.", file=sys.stderr)
        return 2
    except Exception as error:
        if os.environ.get("CROPVIEWER_DEBUG"):
            raise
        print(f"Error: {explain(error)}", file=sys.stderr)
        return 1


@cache
def _commands() -> TyperGroup:
    return get_group(app)


def _join_team(arguments: list[str]) -> None:
    """Under torchrun every process runs the command, and the first speaks for all."""
    if under_torchrun() and " ".join(arguments[:2]) not in _FOR_TEAMS:
        raise CropviewerError(f"torchrun is only for {', '.join(_FOR_TEAMS)}. Run this without it.")
    if not is_first():
        sys.stdout = io.StringIO()


def _names_a_path(word: str) -> bool:
    """A mistyped command must not become a new project, so a bare word has to exist."""
    if word in _commands().commands or word.startswith("-"):
        return False
    return Path(word).exists() or Path(word).name != word


def _need_display() -> None:
    settings = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    if sys.platform == "linux" and not any(map(os.environ.get, settings)):
        raise CropviewerError("There is no display for the window. See --help for the commands.")
