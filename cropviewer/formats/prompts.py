"""Tables that say something about captures: clicks, and plots and plants."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from cropviewer.core.ears import Click, Prompt, Tie
from cropviewer.formats.captures import capture_name
from cropviewer.formats.layouts import PLOT_ID
from cropviewer.formats.tables import find_columns, read_table

CAPTURE = ("capture", "capture_name", "image", "photo", "file", "file_name")
EAR = ("ear", "ear_id", "fruit", "ear_no", "ear_number", "fruit_id", "fruit_no", "fruit_number")
PLANT_ID = ("plant_id", "plant", "plant_number", "plant_no")
_CLICK = {"capture": CAPTURE, "ear": EAR, "x": (), "y": ()}


def is_prompts_header(cells: list[str]) -> bool:
    return find_columns(cells, _CLICK).keys() == _CLICK.keys()


def read_prompts(path: Path, named: Callable[[str], str] = str) -> dict[str, dict[int, Prompt]]:
    """The prompt for each numbered ear of each capture. `named` settles a name's spelling."""
    table = read_table(path, _CLICK, {"include": ("include", "label")}, numeric=("x", "y"))
    clicks: dict[str, dict[int, list[Click]]] = defaultdict(lambda: defaultdict(list))
    for row in table.rows:
        include = table.yes_or_no(row, "include") if "include" in row.cells else True
        click = Click(table.number(row, "x"), table.number(row, "y"), include)
        capture = named(capture_name(table.text(row, "capture")))
        clicks[capture][table.whole_number(row, "ear")].append(click)
    return {
        capture: {number: Prompt(tuple(ears[number])) for number in sorted(ears)}
        for capture, ears in clicks.items()
    }


def read_ties(path: Path) -> dict[str, Tie]:
    """The plot, and perhaps the plant, of each capture. Rows with no plot are passed over."""
    table = read_table(path, {"capture": CAPTURE, "plot_id": PLOT_ID}, {"plant_id": PLANT_ID})
    ties: dict[str, Tie] = {}
    for row in table.rows:
        capture = capture_name(table.text(row, "capture"))
        tie = Tie(row.cells["plot_id"], row.cells.get("plant_id", ""))
        if tie.plot_id and ties.setdefault(capture, tie) != tie:
            raise table.error(row, f"{capture} already has another plot or plant. Keep one row.")
    return ties
