"""The manual names only what is there."""

import ast
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
from typer.main import get_group

from cropviewer.cli.app import app
from cropviewer.core.flags import FLAGS
from cropviewer.workflows import biomass_rows, ear_summary, export, lai_rows, plot_rows, rows

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}
WHOLE = "\n".join(PAGES.values())
PROSE = " ".join(" ".join(WHOLE.split("```")[::2]).split())
COLUMNS = PAGES[ROOT / "docs/columns.md"]
OPTION = r"--[a-z][\w-]*"


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            options = (one for one in command.params if one.param_type_name == "option")
            yield prefix + name, {word for one in options for word in one.opts + one.secondary_opts}


COMMANDS = dict(commands(get_group(app)))


def anchors(text):
    headings = re.findall(r"^#+ (.+)$", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", PAGES[page]):
        name, _, anchor = link.partition("#")
        target = (page.parent / name).resolve() if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(PAGES[target]), link


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert not [
        p.name for p in ROOT.glob("docs/*.md") if f"docs/{p.name}" not in PAGES[ROOT / "README.md"]
    ]
    assert not [p.name for p in ROOT.glob("docs/images/*") if f"images/{p.name}" not in WHOLE]


def test_the_commands_that_are_shown_take_the_options_that_are_shown():
    blocks = "\n".join(WHOLE.split("```")[1::2])
    shown = re.findall(r"^cropviewer (?!\[)(.+(?:\n +\S.*)*)", blocks, re.MULTILINE)
    assert len(shown) > len(COMMANDS)
    for line in shown:
        [name] = [name for name in COMMANDS if f"{line} ".startswith(f"{name} ")]
        assert {*re.findall(OPTION, line)} <= COMMANDS[name], line


def test_every_command_is_listed_and_every_option_is_told():
    listed = PAGES[ROOT / "docs/commands.md"]
    assert not [name for name in COMMANDS.keys() - {"open"} if f"cropviewer {name}" not in listed]
    other_spellings = {"--align", "--soil", "--stage"}
    assert not set().union(*COMMANDS.values()) - other_spellings - {*re.findall(OPTION, WHOLE)}


def test_every_exported_file_and_column_is_told():
    names = {
        *export.FILES, *rows.EAR_COLUMNS, *rows.TRUTH_COLUMNS, *ear_summary.SUMMARY_COLUMNS,
        *plot_rows.PLOT_COLUMNS, *lai_rows.LAI_NAMES, *biomass_rows.BIOMASS_NAMES,
        *biomass_rows.SUGGESTION_COLUMNS, *biomass_rows.LEFT_OUT_COLUMNS,
    }  # fmt: skip
    untold = names - {*re.findall(r"`([\w.]+)`", COLUMNS)}
    assert not {name for name in untold if not re.fullmatch(r"r\d\d", name)}


def test_the_tables_of_flags_have_every_flag_and_no_other():
    tables = "".join(re.findall(r"^\| Flag \|.*\n((?:\|.*\n)+)", COLUMNS, re.MULTILINE))
    assert {*re.findall(r"^\| `(\w+)`", tables, re.MULTILINE)} == FLAGS.keys()


def test_the_python_that_is_shown_can_be_imported():
    named = re.findall(r"`(?:cropviewer\.)?((?:core|formats|simulate|workflows)\.[\w.]+)", PROSE)
    listed = PAGES[ROOT / "docs/commands.md"]
    named += [f"workflows.{name}" for name in re.findall(r"\| `(\w+\.\w+)\(", listed)]
    for code in re.findall(r"```python\n(.+?)```", WHOLE, re.DOTALL):
        for line in ast.parse(code).body:
            if isinstance(line, ast.ImportFrom) and line.module.startswith("cropviewer."):
                named += [f"{line.module.partition('.')[2]}.{one.name}" for one in line.names]
    assert len(named) > len(COMMANDS)
    for name in named:
        resolve_name(f"cropviewer.{name}")


def test_the_buttons_that_are_to_be_pressed_are_in_the_window():
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("cropviewer/gui/**/*.py"))
    pressed = re.findall(r"(?:[Pp]ress|[Tt]ick|[Uu]nder|then|[Tt]he) \*\*([A-Z][^*>]*)\*\*", PROSE)
    assert len(pressed) > 30
    put_together = {"Fit and use"}
    assert not {name for name in pressed if f'"{name}' not in sources} - put_together


def test_the_source_files_that_the_architecture_names_exist():
    sources = [path.as_posix() for folder in ("cropviewer", "tests", "benchmarks", "packaging")
               for path in (ROOT / folder).rglob("*.py")]  # fmt: skip
    named = {*re.findall(r"`([a-z_/\d]+\.py)`", PAGES[ROOT / "docs/architecture.md"])}
    assert not [name for name in named if not any(path.endswith(f"/{name}") for path in sources)]
