"""Two CPU processes under torchrun learn what one process does."""

import json
import os
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from cropviewer.learning.cards import read_card
from tests.lessons import all_lessons

PRETRAIN = "biomass", "pretrain", "--network", "pointnet", "--stands", "6", "--steps", "5"


@pytest.fixture(scope="module")
def team(tmp_path_factory, pytestconfig):
    """The folder in which they went through the lessons and then a command, and what they said."""
    folder = tmp_path_factory.mktemp("team")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        meeting = "--master-addr", "127.0.0.1", "--master-port", str(free.getsockname()[1])
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *meeting
    command = *PRETRAIN, "--work", folder / "work", "--out", folder / "net.safetensors"
    loopback = {"linux": {"GLOO_SOCKET_IFNAME": "lo"}, "darwin": {"GLOO_SOCKET_IFNAME": "lo0"}}
    # torch asks for the name of its own address, which a machine with no network is slow to deny.
    settings = {"CUDA_VISIBLE_DEVICES": "-1", "RES_OPTIONS": "attempts:0"}
    done = subprocess.run(
        [*torchrun, "-m", "tests.lessons", folder, *command],
        cwd=pytestconfig.rootpath,
        env=os.environ | settings | loopback.get(sys.platform, {}),
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


def test_each_learns_half_of_the_rows_and_both_end_where_one_would(team, tmp_path, monkeypatch):
    monkeypatch.setattr("cropviewer.learning.loop.best_device", lambda: torch.device("cpu"))
    alone, (first, second) = all_lessons(tmp_path), map(load_file, sorted(team[0].glob("process?")))
    for name, wanted in alone.items():
        if name.endswith("/rows"):
            assert first[name] + second[name] == wanted and second[name] > 0.47 * wanted
        else:
            assert torch.equal(first[name], second[name]), name
            # Each step moves a weight by about 0.003, and may round in bfloat16.
            torch.testing.assert_close(first[name], wanted, atol=1e-3, rtol=0, msg=name)
    assert alone["resumed/losses"][-1] < 0.8 * alone["resumed/losses"][0]


def test_a_command_writes_one_model_like_the_one_that_it_makes_alone(team, cli, tmp_path):
    folder, said = team
    assert said.count("Wrote net") == 1
    assert not list((folder / "work").glob("checkpoint*"))
    alone = tmp_path / "net.safetensors"
    assert cli(*PRETRAIN, "--work", folder / "work", "--out", alone)[0] == 0
    cards = [json.loads((place / "net.json").read_text()) for place in (folder, tmp_path)]
    assert cards[0]["scores"] == pytest.approx(cards[1]["scores"], abs=0.01)
    assert read_card(folder / "net.safetensors").command == read_card(alone).command


def test_other_commands_refuse_torchrun_rather_than_run_twice(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    code, told = cli("lai", "simulate", "--out", tmp_path / "season")
    assert code == 1 and "torchrun is only for ears train" in told
    assert not any(tmp_path.iterdir())
