"""Batch work on this computer's cores."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import psutil
import pytest

from cropviewer.core.errors import CancelledError, CropviewerError, InputError
from cropviewer.core.progress import silent
from cropviewer.parallel import local
from cropviewer.parallel.pieces import ARRAYS, NETWORKS
from cropviewer.parallel.spreading import spread
from cropviewer.workflows.plots import measure_plots
from tests import pieces

APART = replace(ARRAYS, apart=True)


def test_surveys_measure_the_same_in_other_processes(flights, tmp_path, monkeypatch):
    surveys, layout = sorted(flights.glob("*.laz"))[1:], flights / "layout.csv"
    (broken := tmp_path / "broken.laz").write_bytes(surveys[0].read_bytes()[:-5000])
    measure = partial(measure_plots, [broken, *surveys], layout, align=False)
    alone = measure(tmp_path / "alone.csv")
    monkeypatch.setattr("cropviewer.workflows.plot_tasks._PLOTS_A_PIECE", 7)
    monkeypatch.setattr(local, "_repays_processes", lambda needs, done, *_: done == 1)
    assert measure(tmp_path / "spread.csv") == alone
    assert {row["survey"] for row in alone.rows if "bad_survey" in row["flags"]} == {"broken"}


def test_the_pieces_of_a_process_that_dies_are_done_again(tmp_path):
    work = [partial(pieces.square, n, tmp_path / "died" if n == 3 else None) for n in range(6)]
    assert spread(work, APART, "Squaring", silent) == [0, 1, 4, 9, 16, 25]
    assert int((tmp_path / "died").read_text()) != os.getpid()


def test_a_piece_that_always_kills_its_process_ends_the_job():
    with pytest.raises(CropviewerError, match="Squaring stopped its process 3 times"):
        spread([pieces.die], APART, "Squaring", silent)


def test_a_piece_s_own_error_reaches_the_user():
    with pytest.raises(InputError, match="a.laz is damaged"):
        spread([partial(pieces.refuse, "a.laz is damaged")], APART, "Reading", silent)


def test_cancelling_ends_a_process_in_the_middle_of_its_piece(tmp_path):
    def cancel_once_begun(share, doing):
        if (tmp_path / "pid").exists():
            raise CancelledError

    with pytest.raises(CancelledError):
        spread([partial(pieces.linger, tmp_path / "pid")], APART, "Waiting", cancel_once_begun)
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


SCRIPT = """
import sys
from functools import partial
from pathlib import Path
from cropviewer.parallel.pieces import Needs
from cropviewer.parallel.spreading import spread
from tests.pieces import linger

print("started", flush=True)
spread([partial(linger, Path(sys.argv[1]))], Needs(0, 0.1, apart=True), "", lambda *_: None)
"""


def test_a_script_needs_no_main_guard_and_its_processes_end_with_it(tmp_path, pytestconfig):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
    command = sys.executable, script, tmp_path / "pid"
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as parent:
        while not (tmp_path / "pid").exists():
            assert parent.poll() is None
            time.sleep(0.05)
        parent.kill()
        # The pipe ends only once every process that inherited it has.
        assert parent.communicate(timeout=60)[0].split() == [b"started"]


@pytest.mark.parametrize(
    ("needs", "done", "left", "clock_s", "cpu_s", "repays"),
    [
        (ARRAYS, 0, 100, 0, 0, False),  # nothing is known yet
        (NETWORKS, 1, 500, 7, 7, False),  # all of that went on loading torch
        (NETWORKS, 20, 500, 12, 12, True),
        (NETWORKS, 20, 10, 12, 12, False),
        (ARRAYS, 1, 1, 600, 600, False),  # another process would be no faster
        (ARRAYS, 1, 29, 60, 240, False),  # it already keeps every core busy
        (ARRAYS, 1, 29, 60, 90, True),
        (ARRAYS, 1, 29, 60, 1, False),  # it waited for a disk, or for other programs
    ],
)
def test_processes_start_only_if_they_repay_it(
    monkeypatch, needs, done, left, clock_s, cpu_s, repays
):
    monkeypatch.setattr(local, "_processes", lambda needs, pieces: min(4, pieces))
    assert local._repays_processes(needs, done, left, clock_s, cpu_s) == repays


def test_networks_share_a_gpu_through_one_process(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 16)
    monkeypatch.setattr(local, "_has_gpu", lambda: True)
    small = [replace(needs, memory_gb=0.001) for needs in (NETWORKS, ARRAYS)]
    assert [local._processes(needs, 100) for needs in small] == [1, 16]
