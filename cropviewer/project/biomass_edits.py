"""The steps that a person takes on biomass: its cuts and its model."""

from collections.abc import Iterable

from cropviewer.core.cuts import Cuts
from cropviewer.core.errors import InputError
from cropviewer.project.edits import Edit, change_settings
from cropviewer.project.store import Project


def put_cuts(project: Project, cuts: Cuts) -> Edit:
    """They take the place of earlier ones from a file of the same name."""
    check_weights(cuts, project.cuts.values())
    return Edit(f"import {cuts.name}", (project.cuts.put(cuts.name, cuts),))


def remove_cuts(project: Project, name: str) -> Edit:
    return Edit(f"remove {name}", (project.cuts.remove(name),))


def use_biomass_model(project: Project, file: str) -> Edit:
    """`file` is a name in models/. Empty is no model, and so no biomass."""
    label = f"use {file or 'no model'} for biomass"
    return change_settings(project, label, biomass_model=file)


def check_weights(cuts: Cuts, held: Iterable[Cuts]) -> None:
    """A project's cuts are pooled, and fresh weights are several times dry ones."""
    for other in held:
        if other.name != cuts.name and other.weight != cuts.weight:
            ours, theirs = (one.weight or "unstated" for one in (cuts, other))
            raise InputError(
                f"{cuts.name} holds {ours} weights and {other.name}, which is in the project, "
                f"{theirs} ones. They cannot be pooled: remove those first, or use another project."
            )
