"""The commands that get this computer ready."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cropviewer.cli.terminal import progress_bar


def fetch(
    source: Annotated[
        Path | None, Option("--from", help="Take them from a folder that --to made, not online.")
    ] = None,
    to: Annotated[
        Path | None, Option(help="Also copy them to this folder, to carry to another computer.")
    ] = None,
) -> None:
    """Get SAM's weights, which are all that is needed to work offline."""
    from cropviewer.workflows.offline import fetch_weights

    with progress_bar() as progress:
        folder = fetch_weights(source, to, progress)
    print(f"SAM 2.1 is in {folder}")
    print("cropviewer now needs no network on this computer.")
    if to:
        print("On the other computer, give that folder to: cropviewer fetch --from FOLDER")


def shortcut(
    remove: Annotated[bool, Option("--remove", help="Take it out again.")] = False,
) -> None:
    """Add cropviewer, with its icon, to this computer's applications."""
    from cropviewer.workflows.shortcut import add_shortcut, remove_shortcut

    if not remove:
        print(f"Wrote {add_shortcut()}")
    elif path := remove_shortcut():
        print(f"Removed {path}")
    else:
        print("There was no shortcut.")
