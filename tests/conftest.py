import compileall
import csv
import gc
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from cropviewer.cli.app import run
from cropviewer.core.capture import Capture
from cropviewer.core.clouds import CloudFiles
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.formats.captures import write_capture
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.layouts import write_layout
from cropviewer.plots.survey import prepare_survey
from cropviewer.simulate.trial import CRS, Flight, TrialDesign, simulate_season
from cropviewer.workflows.demo import make_demo
from tests.foreign import ForeignEar, see
from tests.sharing import (
    encoding_each_photo_once,
    simulating_each_capture_once,
    sorting_each_survey_once,
)


def pytest_configure(config):
    """Where Python is told to keep no bytecode, each of many processes would compile it anew."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        compileall.compile_dir(config.rootpath / "cropviewer", quiet=2)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go through all that torch and Qt are made of


def pytest_unconfigure():
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Windows share the screen's focus, so one process gets all of them, and another the rest."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


def pytest_runtest_setup(item):
    """The window's background workers are polite, and would wait for the other tests' process."""
    beside_windows = "PYTEST_XDIST_WORKER" in os.environ and item.path.parent.name != "window"
    if beside_windows and hasattr(os, "nice"):
        os.nice(max(12 - os.nice(0), 0))


def simulate_trial(design, rng):
    return simulate_season(design, [Flight(growth=1)], rng)[0]


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("CROPVIEWER_TEST_DATA")):
        pytest.skip("CROPVIEWER_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(capsys):
    """Runs a command, and returns its exit code and what it wrote to standard error."""

    def command(*arguments):
        code = run([str(argument) for argument in arguments], open_window=None)
        return code, capsys.readouterr().err

    return command


@pytest.fixture
def typed(tmp_path):
    def save(text):
        (tmp_path / "readings.csv").write_text(text, encoding="utf-8")
        return tmp_path / "readings.csv"

    return save


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """New for each run, and the same in all of its processes."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "shared"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def shared_encodings(request, shared_folder):
    from tests.hurrying import quick_products

    roughly = "real_data" not in request.fixturenames
    with encoding_each_photo_once(shared_folder, roughly), quick_products():
        yield


@pytest.fixture
def shared_surveys(shared_folder):
    """Not for tests of reading or sorting itself."""
    with sorting_each_survey_once(shared_folder):
        yield


@pytest.fixture(scope="session")
def _demo(shared_folder):
    with FileLock(shared_folder / "demo.lock"), simulating_each_capture_once(shared_folder):
        return make_demo(shared_folder / "demo")  # which leaves a finished one as it is


@pytest.fixture
def demo(_demo, tmp_path):
    return Path(shutil.copytree(_demo, tmp_path / "démo project"))


@pytest.fixture(scope="session")
def _captures(tmp_path_factory):
    """Captures a and b, each of one upright ear of 200 x 50 mm at 0.7 m, and their masks."""
    from PIL import Image

    root = tmp_path_factory.mktemp("ears")
    (root / "masks").mkdir()
    frame, mask = see(ForeignEar(0.2, 0.05), np.random.default_rng(0))
    color = np.where(mask[..., None], (240, 190, 50), (40, 90, 40)).astype(np.uint8)
    for name in "ab":
        write_capture(root / "captures", Capture(name, color, frame))
        Image.fromarray(mask.astype(np.uint8)).save(root / "masks" / f"{name}.png")
    return root


@pytest.fixture
def ears(_captures, tmp_path):
    return Path(shutil.copytree(_captures, tmp_path / "ears"))


@pytest.fixture(scope="session")
def trial():
    design = TrialDesign(ranges=2, columns=4, points_per_m2=700)
    return simulate_trial(design, np.random.default_rng(3))


@pytest.fixture(scope="session")
def season():
    """Three flights over one trial. The first one's coordinates are off."""
    flights = Flight(0.6, Shift(0.35, -0.25), lift_m=0.07), Flight(0.8), Flight(1)
    return simulate_season(TrialDesign(points_per_m2=500), flights, np.random.default_rng(5))


@pytest.fixture(scope="session")
def flights(season, tmp_path_factory):
    folder = tmp_path_factory.mktemp("season")
    for date, trial in zip(("06-01", "06-15", "07-01"), season, strict=True):
        write_cloud(folder / f"crop_2026-{date}.laz", trial.cloud, CRS)
    write_layout(folder / "layout.csv", trial.plots)
    return folder


@pytest.fixture
def survey_of(tmp_path):
    def prepare(cloud, name="crop", crs=CRS):
        write_cloud(tmp_path / f"{name}.laz", cloud, crs)
        return prepare_survey(CloudFiles((tmp_path / f"{name}.laz",)), tmp_path / name, silent)

    return prepare


@pytest.fixture
def field(trial, tmp_path):
    folder = tmp_path / "field"
    write_cloud(folder / "crop_2026-07-01.laz", trial.cloud, CRS)
    write_cloud(folder / "bare.laz", trial.bare_soil, CRS)
    write_layout(folder / "layout.csv", trial.plots)
    return folder


@pytest.fixture
def refusing_hub(monkeypatch, tmp_path):
    """New processes find no SAM on disk, and a hub on this machine that refuses them."""

    class Refuse(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

        do_GET = do_HEAD

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        yield
        server.shutdown()
