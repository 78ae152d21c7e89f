import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest import mock

import pytest

from tests.abroad import AWKWARD

ROOT = Path(__file__).parents[1]


@pytest.fixture
def launch(tmp_path):
    spec = importlib.util.spec_from_file_location("launch", ROOT / "packaging/launch.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.VENV, module.PYTHON = tmp_path, tmp_path / "python"
    module.step = mock.Mock(side_effect=lambda *_: module.PYTHON.touch())
    return module


def commands(launch):
    return [" ".join(map(str, call.args[1])) for call in launch.step.call_args_list]


def test_renamed_and_removed_packages_are_told_apart(launch):
    listing = "ii ,libglib2.0-0t64,libglib2.0-0 (= 2.8), other\nrc ,libgl1,\nii ,xvfb,\n"
    assert launch.not_installed(["libglib2.0-0", "libgl1", "xvfb", "xauth"], listing) == [
        "libgl1",
        "xauth",
    ]


@pytest.mark.parametrize(
    ("user", "agrees", "start"), [(0, False, "apt-get"), (1000, True, "sudo"), (1000, False, None)]
)
def test_system_packages_need_root_or_consent(launch, user, agrees, start):
    launch.agrees = lambda question: agrees
    with (
        mock.patch("sys.platform", "linux"),
        mock.patch("shutil.which", return_value="apt-get"),
        mock.patch("os.geteuid", return_value=user, create=True),
        mock.patch("subprocess.check_output", return_value=""),
        mock.patch("subprocess.call"),
    ):
        launch.install_system_packages(developing=False)
    assert [command.split()[0] for command in commands(launch)] == ([start] if start else [])


def test_packages_are_installed_once_and_windows_with_nvidia_gets_cuda(launch):
    with mock.patch("sys.platform", "win32"), mock.patch("shutil.which", return_value="nvidia-smi"):
        for _ in range(2):
            launch.install_python_packages(set())
    venv, _, torch, app = commands(launch)
    assert "-m venv" in venv
    assert "--torch-backend=auto" in torch
    assert app.endswith("-c packaging/constraints.txt -e .")


def test_what_an_earlier_pip_install_left_does_not_hide_the_checkout(launch):
    libraries = launch.VENV / "lib/python3.11/site-packages"
    for name in "cropviewer/simulate/__pycache__", "cropviewer-0.1.0.dist-info":
        (libraries / name).mkdir(parents=True)
    launch.install_python_packages(set())
    assert [left.name for left in libraries.iterdir()] == ["cropviewer-0.1.0.dist-info"]


def test_an_extra_is_added_once_and_outlasts_an_update(launch, tmp_path):
    launch.is_our_venv = launch.install_system_packages = mock.Mock()
    with mock.patch("shutil.which", return_value=None):
        assert [launch.main(["add", "cluster"]) for _ in range(2)] == [0, 0]
        (tmp_path / "installed.txt").write_text("an-older-recipe cluster")
        launch.install_python_packages(set())
    assert [command.split()[-1] for command in commands(launch)] == [".[cluster]"] * 2
    with pytest.raises(SystemExit, match="cluster or dev"):
        launch.main(["add", "clusters"])


@pytest.mark.parametrize(
    ("system", "processor", "version", "lack"),
    [
        ("Darwin", "arm64", "14.0", ""),
        ("Darwin", "arm64", "13.7.1", "macOS 14"),
        ("Darwin", "x86_64", "15.1", "Apple silicon"),
        ("Linux", "x86_64", "2.35", ""),
        ("Linux", "x86_64", "", ""),
        ("Linux", "x86_64", "2.4", "glibc 2.35"),
        ("Linux", "aarch64", "2.39", "x86-64"),
        ("Windows", "ARM64", "win-amd64", ""),
        ("Windows", "AMD64", "win32", "64-bit"),
    ],
)
def test_a_computer_with_no_builds_is_told_at_once(launch, system, processor, version, lack):
    launch.sysconfig = mock.Mock(get_platform=lambda: version)
    launch.platform = mock.Mock(
        system=lambda: system,
        machine=lambda: processor,
        mac_ver=lambda: (version,),
        libc_ver=lambda: ("glibc", version),
    )
    if lack:
        with pytest.raises(SystemExit, match=lack):
            launch.main([])
    else:
        assert not launch.what_is_lacking()


def test_it_starts_beside_the_projects_folder_which_has_the_packages_name(
    launch, tmp_path, monkeypatch, capfd
):
    (tmp_path / "cropviewer").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    launch.PYTHON = sys.executable
    launch.install_system_packages = launch.install_python_packages = mock.Mock()
    assert launch.main(["--version"]) == 0
    assert capfd.readouterr().out.startswith("cropviewer 0.")


@pytest.fixture
def double_click(tmp_path):
    """Beside a launch.py that ends with the code that it is given."""
    name = "start-windows.cmd" if sys.platform == "win32" else "start-macos.command"
    shell = [os.environ["COMSPEC"], "/c", "call", f".\\{name}"] if sys.platform == "win32" else []
    (folder := tmp_path / AWKWARD).mkdir()
    shutil.copy(ROOT / "packaging" / name, folder)
    (folder / "launch.py").write_text("import sys; print('ran'); sys.exit(int(sys.argv[1]))")

    def start(code, path=os.environ["PATH"]):
        ended = subprocess.run(
            [*(shell or [folder / name]), code],
            cwd=folder if shell else tmp_path,
            env=os.environ | {"PATH": path},
            input=b"\n",
            capture_output=True,
        )
        return ended.returncode, ended.stdout.decode(errors="replace")

    return start


def test_a_double_click_waits_only_after_a_failure(double_click):
    (good, words), (bad, last_words) = double_click("0"), double_click("3")
    assert (good, bad) == (0, 1)
    assert "ran" in words and "stopped" not in words
    assert "ran" in last_words and "stopped" in last_words


@pytest.mark.skipif(sys.platform == "darwin", reason="there it finds a Python that is off the PATH")
def test_a_double_click_with_no_python_says_where_to_get_it(double_click, tmp_path):
    code, words = double_click("0", path=str(tmp_path))
    assert code == 1 and "python.org/downloads" in words


def test_each_launcher_has_its_own_systems_line_endings():
    windows = (ROOT / "packaging/start-windows.cmd").read_bytes()
    assert windows.isascii() and windows.count(b"\r\n") == windows.count(b"\n")
    assert b"\r" not in (ROOT / "packaging/start-macos.command").read_bytes()


def test_every_dependency_is_pinned():
    def names(lines):
        return {re.match(r"[\w.-]*", line)[0].lower().replace("_", "-") for line in lines}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = names(project["dependencies"] + project["optional-dependencies"]["dev"])
    assert wanted - {"cropviewer"} <= names(
        (ROOT / "packaging/constraints.txt").read_text().splitlines()
    )
