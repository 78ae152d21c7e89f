"""Batch work on a real Dask cluster gives the files that this computer gives."""

import os
import shutil
import socket
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from cropviewer.core.errors import CropviewerError
from cropviewer.core.progress import silent
from cropviewer.learning.cards import shipped_model
from cropviewer.parallel.parcels import Parcel, run_parcel
from cropviewer.parallel.pieces import ARRAYS
from cropviewer.parallel.spreading import cluster, spread
from cropviewer.workflows.plots import measure_plots
from tests.clusters import Cluster
from tests.conftest import read_csv


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as running:
        yield running


@pytest.fixture
def dask(_cluster):
    _cluster.staff(2)
    return _cluster


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def both_ways(cli, dask, tmp_path, monkeypatch):
    """Runs a command here and on the cluster, with paths from a folder that no worker is in."""
    monkeypatch.chdir(tmp_path)

    def run(*command, out="", pieces):
        here = cli(*command, "--out", f"here/{out}")
        before = dask.pieces_done()
        there = cli(*command, "--out", f"there/{out}", "--scheduler", dask.address)
        assert here == there and here[0] == 0
        assert dask.pieces_done() - before == pieces
        assert contents(tmp_path / "here") == contents(tmp_path / "there") != {}

    return run


def test_surveys_measure_the_same_though_a_worker_is_killed(dask, flights, tmp_path):
    surveys, layout = sorted(flights.glob("*.laz")), flights / "layout.csv"
    killed = []

    def kill_once(share, doing):
        if not killed and dask.kill_a_busy_worker():
            killed.append(doing)

    here = measure_plots(surveys, layout, tmp_path / "here" / "plots.csv")
    with cluster(dask.address):
        there = measure_plots(surveys, layout, tmp_path / "there" / "plots.csv", progress=kill_once)
    assert killed == ["Reading surveys"]
    assert there == here and all(row["height_m"] for row in here.rows)
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_captures_measure_the_same_and_a_bad_one_is_flagged_alike(both_ways, ears, tmp_path):
    for name in "captures/a_color.png", "captures/a_depth.png", "masks/a.png":
        shutil.copy(ears / name, ears / name.replace("/a", "/c"))
    (ears / "captures/c_depth.png").write_text("not a picture")
    both_ways("ears", "measure", "ears/captures", "--masks", "ears/masks", out="ears.csv", pieces=3)
    rows = read_csv(tmp_path / "there" / "ears.csv")
    assert [bool(row["length_mm"]) for row in rows] == [True, True, False]


def test_a_season_is_simulated_the_same(both_ways):
    both_ways("lai", "simulate", "--stages", "V4,V7", "--size", 1.3, 1.2, "--density", 99, pieces=2)


def test_a_cut_trial_is_simulated_the_same(both_ways):
    sizes = "--plots", 2, "--dates", 2, "--density", 50, "--length", 2
    both_ways("biomass", "simulate", "--crop", "maize", *sizes, pieces=2)


def test_a_worker_without_the_file_fails_the_job_rather_than_flag_it(tmp_path):
    (capture := tmp_path / "a_depth.png").write_text("as it is here")
    parcel = Parcel.of(partial(_read, capture), ARRAYS)
    assert run_parcel(parcel) == "as it is here"
    capture.write_text("an older copy, there")
    with pytest.raises(CropviewerError, match="has another copy of .*a_depth.png"):
        run_parcel(parcel)
    capture.unlink()
    with pytest.raises(CropviewerError, match="cannot see .*a_depth.png"):
        run_parcel(parcel)


def test_a_worker_must_see_the_folder_that_it_writes_into(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    parcel = Parcel.of(partial(_read, scratch / "still" / "to come"), ARRAYS)
    scratch.rmdir()
    with pytest.raises(CropviewerError, match="cannot see .*scratch"):
        run_parcel(parcel)


def test_a_worker_that_may_not_write_there_fails_the_job(tmp_path, monkeypatch):
    parcel = Parcel.of(partial(_read, tmp_path / "to come"), ARRAYS)
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    with pytest.raises(CropviewerError, match="is not allowed to use"):
        run_parcel(parcel)


def test_a_worker_needs_neither_our_installation_nor_our_current_folder(tmp_path, monkeypatch):
    card = shipped_model("maize").with_suffix(".json")
    parcel = Parcel.of(partial(_read, card), ARRAYS)
    assert not parcel.files and not Parcel.of(partial(_read, Path()), ARRAYS).files
    (tmp_path / "resources/models").mkdir(parents=True)
    (tmp_path / "resources/models" / card.name).write_text("the worker's own")
    monkeypatch.setattr("cropviewer.parallel.parcels._PACKAGE", tmp_path)
    assert run_parcel(parcel) == "the worker's own"


@pytest.mark.parametrize("name", ["cropviewer", "numpy"])
def test_a_worker_with_other_code_is_refused(tmp_path, name):
    parcel = Parcel.of(partial(_read, tmp_path), ARRAYS)
    with pytest.raises(CropviewerError, match=f"has {name} .* this computer has 0.0"):
        run_parcel(replace(parcel, installed=parcel.installed | {name: "0.0"}))


def _read(path, progress):
    return path.read_text()


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "nonsense://127.0.0.1:{port}"])
def test_a_scheduler_that_does_not_answer_is_one_line(cli, field, monkeypatch, address):
    monkeypatch.setattr("cropviewer.parallel.cluster.ANSWER_WITHIN_S", 0.3)
    with socket.socket() as ours:  # bound, so that it is nobody else's, and not listening
        ours.bind(("127.0.0.1", 0))
        options = "--plots", field / "layout.csv", "--out", field / "plots.csv"
        scheduler = "--scheduler", address.format(port=ours.getsockname()[1])
        code, told = cli("plots", "measure", field / "bare.laz", *options, *scheduler)
    assert (code, told.count("\n")) == (1, 1) and "No Dask scheduler answers" in told
    assert not (field / "plots.csv").exists()


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with cluster("tcp://127.0.0.1:0"), pytest.raises(CropviewerError, match="extra, `cluster`"):
        spread([partial(_read, None)], ARRAYS, "Reading", silent)


def test_a_cluster_with_no_worker_and_a_lost_scheduler_end_the_job(_cluster, monkeypatch):
    """The last to use the cluster, which it ends."""
    for worker in _cluster.workers.values():
        worker.kill()
    pieces = [partial(_read, None)]
    with cluster(_cluster.address):
        with monkeypatch.context() as briefly, pytest.raises(CropviewerError, match="no worker"):
            briefly.setattr("cropviewer.parallel.cluster.WORKER_WITHIN_S", 0.2)
            spread(pieces, ARRAYS, "Reading", silent)

        def kill_scheduler(share, doing):
            if doing == "Waiting for a worker":
                _cluster.scheduler.kill()

        monkeypatch.setattr("cropviewer.parallel.cluster.ANSWER_WITHIN_S", 2)
        with pytest.raises(CropviewerError, match="was lost"):
            spread(pieces, ARRAYS, "Reading", kill_scheduler)
