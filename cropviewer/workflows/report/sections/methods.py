"""Every column of the export: its meaning, its method, and the settings and models in force."""

from collections.abc import Callable, Iterator
from pathlib import PurePath

from cropviewer.biomass import observing
from cropviewer.core.books import NEAR_DAYS
from cropviewer.lai import measure
from cropviewer.workflows import plot_tasks
from cropviewer.workflows.check_words import camera_name, in_force
from cropviewer.workflows.report.blocks import Block, Column, Facts, Heading, Table, Text
from cropviewer.workflows.report.cards import anchor_of, cards_of
from cropviewer.workflows.report.contents import Contents
from cropviewer.workflows.report.methods import METHODS
from cropviewer.workflows.report.words import counted, listed
from cropviewer.workflows.results import BALL_METHOD, EAR_METHOD

_COLUMNS = Column("name", "Column", is_code=True), Column("meaning", "Meaning")
_INTRODUCTION = (
    "Each column of the exported tables is under the method that makes it. A method's number is "
    "raised whenever cropviewer comes to compute something else, so results that share the number, "
    "the settings and the model were made in the same way."
)
_NUMBER = "Method number"


def blocks(contents: Contents) -> Iterator[Block]:
    tables = ["ears", "ears_by_plot"] * bool(contents.ears)
    tables += ["plots", "lai", "biomass"] * contents.has_trial
    if not tables:
        return
    yield Text(_INTRODUCTION, "aside")
    for method in METHODS:
        meanings = {
            column: meaning
            for table in (*tables, "joined")
            for column, meaning in contents.meanings[table].items()
            if method.makes(table, column)
        }
        if meanings:
            yield Heading(method.title, method.anchor)
            yield from map(Text, method.words.strip().split("\n\n"))
            if method.name in _SETTINGS:
                yield Facts(_SETTINGS[method.name](contents))
            if cards := cards_of(contents, method.name):
                yield Text("Model:", links=[(card.id, anchor_of(card)) for card in cards])
            yield Table(_COLUMNS, [{"name": n, "meaning": m} for n, m in meanings.items()])


def _of_ears(contents: Contents) -> dict[str, str]:
    results = contents.results
    found = (
        contents.project.ear_results.get(results.ear_key(e)) for e in contents.project.ears.values()
    )
    cameras = dict.fromkeys(camera_name(one.camera) for one in found if one and one.camera)
    return {
        _NUMBER: str(EAR_METHOD),
        "Shape": "round fruit" if results.settings.shape == "round" else "maize ears",
        "SAM now in use": PurePath(results.settings.sam_checkpoint).name or "SAM 2.1 tiny",
        "Seen by": listed([f"a {camera}" for camera in cameras]) or "no camera that could be read",
    }


def _of_checks(contents: Contents) -> dict[str, str]:
    checks = contents.results.checks
    return {
        f"{_NUMBER}, for balls": str(BALL_METHOD),
        "Calipers": checks.calipers.name if checks.calipers else "none",
        "Reference balls": str(len(checks.balls) or "none"),
        "Correction": in_force(checks) or "none",
    }


def _of_plots(contents: Contents) -> dict[str, str]:
    field = contents.field
    bare = field.bare_soil
    return {
        _NUMBER: str(plot_tasks.METHOD),
        "Ground": f"the bare-soil survey {bare.name}" if bare else "the soil around the plots",
        "Ground cut": f"{field.settings.ground_cut_m:g} m",
        "Excluded areas": str(len(contents.project.exclusions) or "none"),
    }


def _of_indices(contents: Contents) -> dict[str, str]:
    return _of_plots(contents) | {"Cubes of 3DVI": f"{contents.field.settings.voxel_m:g} m"}


def _of_lai(contents: Contents) -> dict[str, str]:
    tripods = [
        f"{survey.name} at {', '.join(f'{value:.3f}' for value in survey.sensing.position)}"
        for survey in contents.crops
        if survey.sensing.position
    ]
    facts = {_NUMBER: str(measure.METHOD), "Ground": _of_plots(contents)["Ground"]}
    return facts | ({"Tripods": "; ".join(tripods)} if tripods else {})


def _of_readings(contents: Contents) -> dict[str, str]:
    files = contents.field.lai.files.values()
    return {"Matched within": counted(NEAR_DAYS, "day")} | {
        file.name: " ".join([f"{counted(len(file.rows), 'row')}.", *file.notes]) for file in files
    }


def _of_biomass(contents: Contents) -> dict[str, str]:
    biomass = contents.field.biomass
    facts = {_NUMBER: str(observing.METHOD), "Ground": _of_plots(contents)["Ground"]}
    return facts | {"Weight": biomass.basis or "not said to be dry or fresh"}


def _of_cuts(contents: Contents) -> dict[str, str]:
    record = contents.field.biomass.record
    facts = {"Matched within": counted(record.within_days if record else NEAR_DAYS, "day")}
    if record:
        facts["Cut outside the plots"] = "yes" if record.cut_outside else "no"
    for cuts in contents.project.cuts.values():
        rows = counted(len(cuts.readings.rows), "row") + f", {cuts.weight}" * bool(cuts.weight)
        facts[cuts.name] = " ".join([f"{rows}.", *cuts.readings.notes])
    return facts


def _of_books(contents: Contents) -> dict[str, str]:
    return {"Matched within": counted(NEAR_DAYS, "day")} | {
        book.name: " ".join([f"{counted(len(book.entries), 'plot')}.", *book.notes])
        for book in contents.field.books.values()
    }


_SETTINGS: dict[str, Callable[[Contents], dict[str, str]]] = {
    "ears": _of_ears,
    "checks": _of_checks,
    "canopy": _of_plots,
    "indices": _of_indices,
    "stand": _of_plots,
    "lai": _of_lai,
    "readings": _of_readings,
    "biomass": _of_biomass,
    "cuts": _of_cuts,
    "books": _of_books,
}
