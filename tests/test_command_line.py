import shlex
from pathlib import Path

from typer import Context, Typer

from cropviewer.cli.terminal import command_line


def test_the_command_on_a_card_can_be_run_again():
    app, seen = Typer(), []

    @app.command()
    def scan(
        context: Context,
        place: tuple[float, float, float] | None = None,
        book: list[Path] | None = None,
    ):
        seen.append((command_line(context), place, [path.name for path in book]))

    app(
        ["--place", "1", "-2", "3", "--book", "a/b c.csv", "--book", "d"],
        "x",
        standalone_mode=False,
    )
    app(shlex.split(seen[0][0])[1:], "x", standalone_mode=False)
    assert seen[1] == seen[0] and seen[0][1:] == ((1, -2, 3), ["b c.csv", "d"])
