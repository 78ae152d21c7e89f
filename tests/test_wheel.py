"""The package as a user gets it. packaging/try_install.py tries it with clean dependencies too."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from tests.abroad import AWKWARD, german_environment
from tests.conftest import read_csv

ROOT = Path(__file__).parents[1]
BUILD = "from setuptools.build_meta import build_wheel; build_wheel('..')"
# Commands do not take up the user's locale, but a script that calls them may have.
RUN = """
import json, locale, sys
locale.setlocale(locale.LC_ALL, sys.argv[1])
assert locale.localeconv()["decimal_point"] == ","

def stay_offline(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        print("reached for the network", file=sys.stderr)
        raise OSError(event)

sys.addaudithook(stay_offline)
import cropviewer
from cropviewer.cli.app import run
assert cropviewer.__file__.startswith(sys.argv[2])
sys.exit(any(run(command, None) for command in json.loads(sys.argv[3])))
"""


@pytest.fixture(scope="module")
def sources():
    listing = "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    names = subprocess.check_output(listing, cwd=ROOT, encoding="utf-8").split("\0")
    return [name for name in names if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def wheel(sources, tmp_path_factory):
    checkout = tmp_path_factory.mktemp("wheel") / AWKWARD
    for name in sources:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, checkout / name)
    subprocess.run([sys.executable, "-c", BUILD], cwd=checkout, check=True, capture_output=True)
    shutil.rmtree(checkout)
    with zipfile.ZipFile(*checkout.parent.glob("*.whl")) as built:
        yield built


def test_the_wheel_holds_the_whole_package_and_nothing_else(wheel, sources):
    held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {name for name in sources if name.startswith("cropviewer/")}


def test_every_library_that_is_imported_is_declared(sources):
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    modules = (name for name in sources if re.fullmatch(r"cropviewer/.*\.py", name))
    code = "".join((ROOT / name).read_text("utf-8") for name in modules)
    imported = set(re.findall(r"^ *(?:import|from(?= [\w.]+ import )) (\w+)", code, re.MULTILINE))
    assert {"numpy", "transformers"} < imported  # at the top of a file, and in a function
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = set(map(plain, project["dependencies"]))
    optional = {"distributed", "dask"}  # the extra `cluster`
    providers = packages_distributions()
    assert not [
        module
        for module in imported - {"cropviewer", "_typeshed", *optional, *sys.stdlib_module_names}
        if declared.isdisjoint(map(plain, providers.get(module, ())))
    ]


def test_the_installed_copy_gives_the_same_tables_abroad_and_offline(
    wheel, cli, ears, field, tmp_path, shared_folder
):
    def jobs(ears, field, out):
        masks, layout = ("--masks", ears / "masks"), ("--plots", field / "layout.csv")
        return [
            ["ears", "measure", ears / "captures", *masks, "--out", out / "épis.csv"],
            ["plots", "measure", field / "crop_2026-07-01.laz", *layout, "--out", out / "blé.csv"],
        ]

    assert [cli(*job)[0] for job in jobs(ears, field, tmp_path)] == [0, 0]
    home = tmp_path / AWKWARD
    wheel.extractall(installed := home / "site packages")
    before = set(installed.rglob("*"))
    moved = jobs(ears.rename(home / "ears"), field.rename(home / "field"), home / "résultats")
    places = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home))
    german = german_environment(shared_folder)
    arguments = german["LC_ALL"], installed, json.dumps(moved, default=str)
    ended = subprocess.run(
        [sys.executable, "-B", "-P", "-c", RUN, *arguments],
        cwd=home,
        env=os.environ | places | german | {"PYTHONPATH": str(installed)},
        capture_output=True,
    )
    assert (ended.returncode, ended.stderr) == (0, b"")
    for name in ("épis.csv", "blé.csv"):
        assert (home / "résultats" / name).read_bytes() == (tmp_path / name).read_bytes()
    assert float(read_csv(tmp_path / "épis.csv")[0]["length_mm"]) == pytest.approx(200, rel=0.04)
    assert set(installed.rglob("*")) == before
