"""Fetching SAM, and carrying it. tests/window/test_abroad.py then clicks with it."""

import hashlib
import importlib
import socket
from unittest import mock

import pytest
from huggingface_hub import constants

from cropviewer.ears import sam_download
from cropviewer.workflows import doctor
from tests.abroad import AWKWARD

# Small files stand in for the real ones, which are slow to copy.
FILES = {"config.json": b"{}", "model.safetensors": b"weights"}


@pytest.fixture(autouse=True)
def _here_too(refusing_hub, monkeypatch):
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    monkeypatch.setattr(sam_download, "_SHA256", digests)
    with mock.patch.dict(vars(constants)):
        importlib.reload(constants)  # which read the environment when they were imported
        yield


def serving(files):
    def download(repository, name, **options):
        sam_download.sam_folder().mkdir(parents=True, exist_ok=True)
        (sam_download.sam_folder() / name).write_bytes(files[name])

    return mock.patch.multiple(
        sam_download, hf_hub_download=download, get_hf_file_metadata=mock.Mock()
    )


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def stick(cli, tmp_path):
    """Made on another computer."""
    with serving(FILES), mock.patch.object(constants, "HF_HUB_CACHE", tmp_path / "office"):
        assert cli("fetch", "--to", tmp_path / AWKWARD) == (0, "")
    return tmp_path / AWKWARD


@pytest.mark.parametrize("chosen", ["", "sam2.1-hiera-tiny"])
def test_a_stick_serves_a_computer_that_is_never_online(chosen, cli, stick):
    assert doctor._sam()[0] == "note" and "cropviewer fetch" in doctor._sam()[1]
    code, error = cli("fetch")
    assert code == 1 and "could not be downloaded" in error
    assert cli("fetch", "--from", stick / chosen) == (0, "")
    assert held(sam_download.sam_folder()) == FILES
    assert doctor._sam()[0] == "ok"
    assert cli("fetch") == (0, "")


@pytest.mark.parametrize(
    ("content", "words"), [(b"weightz", "model.safetensors is damaged"), (None, "only part of")]
)
def test_a_bad_stick_is_refused_and_harms_nothing(content, words, cli, stick):
    cli("fetch", "--from", stick)
    weights = stick / "sam2.1-hiera-tiny/model.safetensors"
    weights.write_bytes(content) if content else weights.unlink()
    code, error = cli("fetch", "--from", stick)
    assert code == 1 and words in error and error.count("\n") == 1
    assert held(sam_download.sam_folder()) == FILES


def test_damage_is_found_by_the_doctor_and_mended_by_fetching(cli, stick):
    cli("fetch", "--from", stick)
    (sam_download.sam_folder() / "model.safetensors").write_bytes(b"weigh")
    assert doctor._sam()[0] == "problem"
    with serving(FILES):
        assert cli("fetch") == (0, "")
    assert held(sam_download.sam_folder()) == FILES


def test_a_hotels_login_page_is_not_kept_as_weights(cli):
    with serving(FILES | {"model.safetensors": b"<html>"}):
        assert "arrived damaged" in cli("fetch")[1]
    assert doctor._sam()[0] == "note"


def test_with_no_network_it_says_so_without_waiting(cli, monkeypatch):
    with socket.socket() as deaf:  # it is ours, and does not listen
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        importlib.reload(constants)
        with mock.patch("time.sleep") as sleep:
            code, error = cli("fetch")
    assert code == 1 and "could not be downloaded" in error and error.count("\n") == 1
    sleep.assert_not_called()
