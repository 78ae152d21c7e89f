"""The report's sections in their order, as HTML."""

import datetime
from collections.abc import Callable, Iterator

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cropviewer import __version__
from cropviewer.core.progress import Progress
from cropviewer.workflows.report.blocks import Block, Section
from cropviewer.workflows.report.contents import Contents
from cropviewer.workflows.report.methods import RESOURCES
from cropviewer.workflows.report.sections import (
    biomass,
    builds,
    ears,
    flags,
    lai,
    methods,
    models,
    sources,
    summary,
    surveys,
    traits,
)

# By anchor. A section with nothing to say is left out.
_SECTIONS: dict[str, tuple[str, Callable[[Contents], Iterator[Block]]]] = {
    "summary": ("Summary", summary.blocks),
    "ears": ("Ears", ears.blocks),
    "surveys": ("Surveys", surveys.blocks),
    "builds": ("Builds from photos", builds.blocks),
    "traits": ("Plot traits", traits.blocks),
    "lai": ("Leaf area index", lai.blocks),
    "biomass": ("Biomass", biomass.blocks),
    "flags": ("Flags", flags.blocks),
    "methods": ("Methods", methods.blocks),
    "models": ("Models", models.blocks),
    "sources": ("Files and software", sources.blocks),
}


def page_of(contents: Contents, today: datetime.date, progress: Progress) -> str:
    sections = []
    for done, (anchor, (title, make)) in enumerate(_SECTIONS.items()):
        blocks = []
        for block in make(contents):
            progress(done / len(_SECTIONS), "Writing the report")
            blocks.append(block)
        if blocks:
            sections.append(Section(anchor, contents.noun if anchor == "ears" else title, blocks))
    environment = Environment(
        loader=FileSystemLoader(RESOURCES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html").render(
        title=contents.project.folder.name, today=today, version=__version__, sections=sections
    )
