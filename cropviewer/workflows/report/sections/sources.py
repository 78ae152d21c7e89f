"""The files that the numbers came from, and the software that made them."""

import platform
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import PurePosixPath

from cropviewer import __version__
from cropviewer.project.database import FILE_NAME
from cropviewer.project.sources import Source, absolute
from cropviewer.project.store import Project
from cropviewer.workflows.report.blocks import Block, Column, Facts, Folded, Heading, Table, Text
from cropviewer.workflows.report.contents import Contents

_LIBRARIES = (
    *("numpy", "scipy", "torch", "transformers", "scikit-learn", "laspy", "pyproj", "rasterio"),
    *("pycolmap", "matplotlib"),
)
_COLUMNS = (
    Column("name", "File"),
    Column("role", "What it is"),
    Column("size", "Bytes", ","),
    Column("digest", "Digest", is_code=True),
)
_DIGESTS = (
    "A digest is the first 32 digits of the file's SHA-256. A table was copied into the project "
    "when it was imported, and its digest is of the file as it is today."
)
_MOST_UNFOLDED = 40


def blocks(contents: Contents) -> Iterator[Block]:
    project = contents.project
    of_trial, of_captures = [*_of_surveys(project), *_of_tables(project)], _of_captures(project)
    if of_trial or of_captures:
        yield Heading("Files")
        yield Text(_DIGESTS, "aside")
    if of_trial:
        table = Table(_COLUMNS, of_trial, FILE_NAME)
        title = f"Files of surveys and tables: {len(of_trial):,}"
        yield table if len(of_trial) <= _MOST_UNFOLDED else Folded(title, [table])
    if of_captures:
        table = Table(_COLUMNS, of_captures, FILE_NAME)
        yield Folded(f"Files of captures: {len(of_captures):,}", [table])
    yield Heading("Software")
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    yield Facts(
        {"cropviewer": __version__, "Python": platform.python_version(), "Libraries": libraries}
    )
    yield Text(
        "These wrote the report. A result is kept through an upgrade unless its method's number "
        "or its model changes.",
        "aside",
    )


def _of_surveys(project: Project) -> Iterator[dict[str, object]]:
    for survey in project.surveys.values():
        yield from _rows(project, survey.tiles, f"survey {survey.name}")
        yield from _rows(project, [survey.orthophoto], f"colours of {survey.name}")


def _of_tables(project: Project) -> Iterator[dict[str, object]]:
    for path in project.imported:
        source = Source.of(absolute(path, project.folder), project.folder)
        yield from _rows(project, [source], "imported")


def _of_captures(project: Project) -> list[dict[str, object]]:
    """A camera's file or a recording serves many captures, and is given once."""
    first: dict[Source, str] = {}
    for capture in project.captures.values():
        roles = f"photo of {capture.name}", f"depth of {capture.name}", "camera"
        for source, role in zip((capture.color, capture.depth, capture.camera), roles, strict=True):
            if source:
                first.setdefault(source, role if capture.moment is None else "recording")
    return [row for source, role in first.items() for row in _rows(project, [source], role)]


def _rows(
    project: Project, sources: Iterable[Source | None], role: str
) -> Iterator[dict[str, object]]:
    """By name alone: a path would tell a reader of the writer's disk, and nothing of the trial."""
    for source in filter(None, sources):
        name = PurePosixPath(source.path).name
        name += " (missing now)" * (not source.locate(project.folder).exists())
        yield {"name": name, "role": role, "size": source.size or None, "digest": source.digest}
