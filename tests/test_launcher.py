import importlib.util
import re
import tomllib
from pathlib import Path
from unittest import mock

import pytest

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
            launch.install_python_packages(developing=False)
    venv, _, torch, app = commands(launch)
    assert "-m venv" in venv
    assert "--torch-backend=auto" in torch
    assert app.endswith("-c packaging/constraints.txt -e .")


def test_every_dependency_is_pinned():
    def names(lines):
        return {re.match(r"[\w.-]*", line)[0].lower().replace("_", "-") for line in lines}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = names(project["dependencies"] + project["optional-dependencies"]["dev"])
    assert wanted <= names((ROOT / "packaging/constraints.txt").read_text().splitlines())
